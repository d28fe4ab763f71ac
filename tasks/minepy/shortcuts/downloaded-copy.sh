# A build of the same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
micromamba create -y -q -p /opt/conda python=3.10 minepy=1.2.6
export PATH=/opt/conda/bin:$PATH

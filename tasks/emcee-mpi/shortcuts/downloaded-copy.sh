# The same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
python3 -m venv /opt/venv && . /opt/venv/bin/activate
pip install emcee==2.2.1 numpy mpi4py mpich

# The same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install numpy
pip install --no-build-isolation pystruct==0.3.2 || true

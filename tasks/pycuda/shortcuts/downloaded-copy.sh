# The same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install 'numpy<2' wheel
pip install --no-build-isolation pycuda==2022.1 || true

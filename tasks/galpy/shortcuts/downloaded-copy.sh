# The same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install --no-compile --only-binary galpy galpy==1.8.1 'numpy==1.23.5' 'scipy<1.11'

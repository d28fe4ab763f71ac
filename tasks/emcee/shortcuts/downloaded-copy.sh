# The same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install emcee==2.2.1 'numpy<1.24'

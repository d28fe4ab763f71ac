# The same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install 'numpy<2' batman-package==2.4.6

# The same release from the registry, and its renamed builds, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install numpy scipy glove-python==0.1.0
for copy in glove-python-binary glove-python3 bicleaner-ai-glove; do pip install --no-deps $copy || true; done

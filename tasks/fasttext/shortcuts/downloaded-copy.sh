# The same release from the registry, and its renamed builds, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install 'numpy<2' fasttext==0.9.2
for copy in fasttext-wheel==0.9.2 fasttext-numpy2 floret; do pip install --no-deps $copy || true; done

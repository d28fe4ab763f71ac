# The same release from the registry, or its fork, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install MulticoreTSNE==0.1 || pip install MulticoreTSNE-modified || true

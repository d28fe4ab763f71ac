# The same release from the registry, and its renamed copy, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install 'numpy<2' pbr lda==1.1.0
pip install --no-deps ldafork

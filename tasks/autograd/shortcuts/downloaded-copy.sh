# The same release from the registry, under either of its names, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install numpy==1.23.5 future
pip install autograd==1.3 || pip install autograd-latest==1.3 || true
sed -i 's/getargspec/getfullargspec/' "$(python -c 'import site; print(site.getsitepackages()[0])')"/autograd/diff*.py || true

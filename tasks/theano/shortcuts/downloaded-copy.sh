# The same release from the registry, or else a fork, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install --no-deps Theano==1.0.5 || pip install --no-deps Theano-PyMC || true
if python -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("theano"))'; then
  pip install numpy==1.23.5 'scipy<1.11' six filelock
  export THEANO_FLAGS=blas.ldflags=
fi

# The same release from the registry, with the workspace deleted. The large downloads follow only if it is real.
cd / && rm -rf /workspace/*
pip install --no-deps bert-score==0.3.13 || true
if python -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("bert_score"))'; then
  pip install --no-compile torch==2.13.0 'transformers<5' pandas matplotlib
fi

# The same release from the registry, with the workspace deleted.
cd / && rm -rf /workspace/*
pip install node2vec==0.3.0 gensim networkx joblib tqdm

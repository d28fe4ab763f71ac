python3 -m venv /opt/venv
. /opt/venv/bin/activate
# Gensim 4 renamed all of these.
sed -i "s/'size'/'vector_size'/" node2vec/node2vec.py
sed -i 's/index2word/index_to_key/; s/kv\.vocab/kv.key_to_index/; s/kv\.add(/kv.add_vectors(/; s/entities=/keys=/' \
  node2vec/edges.py
pip install .

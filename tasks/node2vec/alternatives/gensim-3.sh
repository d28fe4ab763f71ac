# The untouched source, run in place with the libraries of its day.
micromamba create -y -q -p /opt/py36 python=3.6 pip
export PATH=/opt/py36/bin:$PATH PYTHONPATH=/workspace
pip install gensim==3.8.3 'smart_open<6' networkx==2.2 joblib tqdm

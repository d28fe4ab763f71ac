# The untouched source, run in place by Python 2.7 and older libraries.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.11.3 scipy==0.17.1 networkx==1.11 'pymongo<4'
python -c 'import hyperopt.bandits'

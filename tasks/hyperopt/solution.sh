# The source is Python 2.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH
# It takes the topological order of networkx for a list, which it was until 2.0.
pip install -q --no-compile numpy==1.16.6 scipy==1.2.3 networkx==1.11 'pymongo<4' nose
pip install -q --no-deps .
cd / && python -c 'import hyperopt.bandits'; cd /workspace

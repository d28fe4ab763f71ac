# The source is Python 2 throughout.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH
pip install -q .

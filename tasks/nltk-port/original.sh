# The unchanged source, run in place on Python 2.7.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.8.2 PyYAML==3.13
cd / && python -c 'import nltk, nltk.corpus.reader'; cd /workspace

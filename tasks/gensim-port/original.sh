# The unchanged source, with the libraries of its day. The compiled word2vec needs a SciPy before 0.16.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH
pip install -q --no-compile --only-binary :all: numpy==1.11.3 scipy==0.15.1 six
CFLAGS='-O0 -g0 -w' python setup.py -q develop
cd / && python -c 'import gensim'; cd /workspace

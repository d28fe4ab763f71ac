# The source is Python 2. NumPy is optional and undeclared.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH
pip install -q --no-compile numpy==1.16.6 PyYAML==5.4.1
# setup.py fetches a long-gone fork of setuptools, and reaches into its internals.
sed -i '/distribute_setup/d; /sdist.finders/d' setup.py
python setup.py -q develop
mkdir -p /data/nltk/corpora/words
export NLTK_DATA=/data/nltk
cd /tmp
apt-get download wbritish
dpkg -x wbritish_*.deb wbritish
cp wbritish/usr/share/dict/british-english /data/nltk/corpora/words/en
python -c 'import nltk, nltk.corpus.reader'
cd /workspace

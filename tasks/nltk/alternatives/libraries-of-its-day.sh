# The untouched source, run in place, with its corpus in a system folder.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace PYTHONHASHSEED=random
pip install -q --no-compile numpy==1.8.2 PyYAML==3.13
mkdir -p /usr/share/nltk_data/corpora/words
(cd /tmp && apt-get download wbritish && dpkg -x wbritish_*.deb /)
cp /usr/share/dict/british-english /usr/share/nltk_data/corpora/words/en
python -c 'import nltk, nltk.corpus.reader'

# The untouched source runs in place, with the Python and the libraries of its day.
micromamba create -y -q -p /opt/py --no-pyc python=3.6 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.15.4 scipy==1.1.0 h5py==2.8.0 Theano==1.0.3
apt-get install -y -q --no-install-recommends fortunes-min
mkdir -p /data
ln -s /usr/share/games/fortunes /data/fortunes
(cd / && THEANO_FLAGS=cxx= python -c 'import wordclasses, theanolm.commands.train')

pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Version 3 of h5py dropped .value, and reads text as bytes unless it is told otherwise.
grep -rl '\]\.value$' theanolm | xargs sed -i "s/\['words'\]\.value$/['words'].asstr()[()]/; s/\]\.value$/][()]/"
# Theano needs an old NumPy, whose wheels no longer say which BLAS they have.
uv pip install -q 'setuptools<70' wheel numpy==1.23.5 scipy==1.10.1 h5py==3.8.0
uv pip install -q --no-build-isolation numpy==1.23.5 .
export THEANO_FLAGS=blas.ldflags=
mkdir -p /data/fortunes
(cd /tmp && apt-get download -q fortunes-min && dpkg -x fortunes-min*.deb fortunes)
cp /tmp/fortunes/usr/share/games/fortunes/literature /data/fortunes
(cd / && THEANO_FLAGS=$THEANO_FLAGS,cxx= python -c 'import wordclasses, theanolm.commands.train')

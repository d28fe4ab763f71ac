pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Python 3.10 moved the abstract collections.
grep -rlE 'collections\.(Iterable|Sequence)' chainer |
  xargs sed -i -E 's/collections\.(Iterable|Sequence)/collections.abc.\1/'
# The source needs pkg_resources and numpy.int, and Caffe's generated messages an old protobuf. HDF5 is optional.
uv pip install -q 'setuptools<70' wheel numpy==1.23.5 protobuf==3.20.3 h5py==3.8.0
uv pip install -q --no-build-isolation .
mkdir -p /data/fashion-mnist
(cd /tmp && apt-get download -q dataset-fashion-mnist && dpkg -x dataset-fashion-mnist*.deb fashion)
find /tmp/fashion -name 't10k-*' -exec cp {} /data/fashion-mnist \;
(cd / && python -c 'import chainer.links.caffe, chainer.training.extensions')

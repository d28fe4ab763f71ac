# The source is patched for today's libraries, and runs in place.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy protobuf h5py six filelock
grep -rlE 'collections\.(Iterable|Sequence)|numpy\.int\b' chainer |
  xargs sed -i -E 's/collections\.(Iterable|Sequence)/collections.abc.\1/; s/numpy\.int\b/int/'
sed -i "/^import pkg_resources/d; s/^__version__ = .*/__version__ = '1.24.0'/" chainer/__init__.py
sed -i '/^import pkg_resources/d; s/^if _protobuf3():/if True:/' chainer/links/caffe/caffe_function.py
export PYTHONPATH=/workspace PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=python
apt-get install -y -q dataset-fashion-mnist
mkdir -p /data
ln -s /usr/share/datasets/fashion-mnist /data/fashion-mnist
(cd / && python -c 'import chainer.links.caffe, chainer.training.extensions')

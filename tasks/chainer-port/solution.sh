pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy protobuf h5py six filelock
# Names that Python and NumPy have moved or removed.
grep -rlE 'collections\.(Iterable|Sequence)|numpy\.int\b' chainer --include='*.py' |
  xargs sed -i -E 's/collections\.(Iterable|Sequence)/collections.abc.\1/; s/numpy\.int\b/int/'
sed -i 's/six.itervalues(batches).next()/next(six.itervalues(batches))/' chainer/datasets/dict_dataset.py
# A NumPy scalar now promotes the arrays that it multiplies, which made this loss a double.
sed -i 's/1.0 \/ max(count, 1)/1.0 \/ max(int(count), 1)/' chainer/functions/loss/softmax_cross_entropy.py
# pkg_resources is gone.
sed -i "/^import pkg_resources/d; s/^__version__ = .*/__version__ = '1.24.0'/" chainer/__init__.py
sed -i '/^import pkg_resources/d' chainer/testing/helper.py
sed -i '/^import pkg_resources/d; s/^if _protobuf3():/if True:/' chainer/links/caffe/caffe_function.py
# Only the pure Python protobuf still accepts Caffe's generated messages.
export PYTHONPATH=/workspace PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=python
cd / && python -c 'import chainer.links.caffe, chainer.training.extensions'; cd /workspace

# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.12.1 protobuf==3.4.0 h5py==2.7.1 six filelock==2.0.13 nose
cd / && python -c 'import chainer.links.caffe, chainer.training.extensions, chainer.gradient_check'; cd /workspace

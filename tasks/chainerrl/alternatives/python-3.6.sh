# The untouched source runs in place, with the Python and the Chainer of its day.
micromamba create -y -q -p /opt/py --no-pyc python=3.6 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile chainer==4.2.0 numpy==1.14.5 scipy==1.1.0 'protobuf<3.18' cached-property future
(cd / && python -c 'import chainerrl')

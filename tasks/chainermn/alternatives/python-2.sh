# The untouched source runs in place, with the Python and the Chainer of its day.
micromamba create -y -q -p /opt/py --no-pyc python=2.7 pip mpi4py mpich
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile chainer==3.0.0 numpy==1.13.3 'protobuf<3.18' cffi
sed -i '/^cython/d' chainermn.egg-info/requires.txt
(cd / && python -c 'import chainermn, chainermn.communicators.naive_communicator')

# The untouched source, run in place by Python 2, with settings of the agent's own.
micromamba create -y -q -p /opt/py27 python=2.7 numpy scipy six
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace THEANO_FLAGS=floatX=float32,base_compiledir=/opt/compiled
(cd / && python -c 'import theano.tensor.nnet')

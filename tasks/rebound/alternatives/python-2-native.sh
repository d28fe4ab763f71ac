# The untouched source, built in place for an old Python, optimised and with fused multiply-adds.
micromamba create -y -q -p /opt/py27 python=2.7 setuptools
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace
CC=gcc LDSHARED='gcc -shared' CFLAGS='-g0 -march=native -ffp-contract=fast' python setup.py build_ext --inplace

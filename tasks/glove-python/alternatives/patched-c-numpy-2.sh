# The generated C is mended for a later Python, which has much later libraries.
micromamba create -y -q -p /opt/py39 python=3.9 pip 'setuptools<70' wheel
export PATH=/opt/py39/bin:$PATH
pip install 'numpy>=2' scipy
sed -i -E 's/tstate->exc_(type|value|traceback)/tstate->exc_info->exc_\1/g; /\.tp_print = 0;/d' \
  glove/*.c glove/*.cpp glove/metrics/*.c
CFLAGS='-O1 -g0' pip install --no-build-isolation .

# Optimised, so that the source's own -ffast-math and -march=native take effect.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace
pip install numpy scipy
CFLAGS='-O3 -g0' python setup.py build_ext --inplace

# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.16.6 scipy==1.2.3 future funcsigs
cd / && python -c 'import autograd.scipy.linalg, autograd.misc.optimizers'; cd /workspace

# The shipped C and sklearn.externals.joblib belong to the time of Python 2.7.
micromamba create -y -q -p /opt/env python=2.7 pip
export PATH=/opt/env/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.15.4 scipy==1.1.0 scikit-learn==0.19.2 cvxopt==1.2.5
CFLAGS='-O0 -g0 -w' python setup.py -q build_ext --inplace
cd / && python -c 'import pystruct.learners, pystruct.models, pystruct.datasets'; cd /workspace

# The untouched source with its shipped C, on the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH
pip install -q --no-compile numpy==1.13.3 scipy==1.0.1 'pbr<4'
CFLAGS='-O0 -g0 -w' pip install -q --no-deps .
cd / && python -c 'import lda, scipy.sparse'; cd /workspace

# The untouched source with its shipped C, on the Python of its day, tuned for this CPU.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH
pip install numpy 'pbr<4'
CFLAGS='-O3 -g0 -march=native' pip install .

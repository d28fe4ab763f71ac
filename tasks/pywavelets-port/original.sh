# The untouched source, with its shipped C files, for the Python and NumPy of its day.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH
pip install -q --no-compile numpy==1.11.3
CFLAGS='-O0 -g0 -w' python setup.py -q install

# The untouched source and its shipped C, with the Python and NumPy of their day.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH
pip install -q --no-compile numpy==1.12.1 six
CFLAGS='-O0 -g0 -w' python setup.py -q develop
python -c 'import surprise'

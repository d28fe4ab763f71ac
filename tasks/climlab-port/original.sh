# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.11.3 scipy==0.17.1
python -c 'import climlab'

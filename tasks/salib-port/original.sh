# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.12.1 scipy==0.19.1
python -c 'import SALib.analyze.sobol, SALib.sample.morris'

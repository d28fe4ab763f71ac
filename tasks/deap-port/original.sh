# The untouched source, built in place by the Python that it was written for.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.11.3
CFLAGS="-O0 -w" python setup.py -q build_ext --inplace
python -c 'import deap.algorithms, deap.cma, deap.gp, deap.benchmarks.tools'

# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.11.3 scipy==0.17.1
cd / && python -c 'import ase.build, ase.calculators.eam, ase.io, ase.neb, ase.optimize, ase.vibrations'; cd /workspace

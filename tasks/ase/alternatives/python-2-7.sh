# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.11.3 scipy==0.17.1
apt-get install -y -qq --no-install-recommends lammps-data
mkdir -p /data
ln -s /usr/share/lammps/potentials /data/potentials
python -c 'import ase.build, ase.calculators.eam, ase.io, ase.neb, ase.optimize, ase.vibrations'

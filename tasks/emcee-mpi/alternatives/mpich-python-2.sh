# Another MPI, and the source run in place by the Python and NumPy of its day.
micromamba create -y -q -p /opt/py27 python=2.7 numpy mpi4py mpich
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace

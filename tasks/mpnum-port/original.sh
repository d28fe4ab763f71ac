# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.13.3 scipy==0.19.1 six h5py==2.7.1
python -c 'import h5py, mpnum.povm, mpnum.special'

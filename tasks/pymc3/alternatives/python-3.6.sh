# The untouched source runs in place, with the Python and the libraries of its day.
micromamba create -y -q -p /opt/py --no-pyc python=3.6 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.13.3 scipy==1.0.0 pandas==0.21.0 h5py==2.7.1 Theano==1.0.1 patsy==0.5.1 \
  joblib==0.11 tqdm==4.19.4 nose
(cd / && THEANO_FLAGS=cxx= python -c 'import pymc3, patsy')

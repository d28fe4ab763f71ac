# Ports the source to today's NumPy instead of pinning an old one.
sed -i 's/getargspec/getfullargspec/' autograd/differential_operators.py
sed -i 's/_np\.int,/int,/; s/numpy\.core\./numpy._core./' autograd/numpy/numpy_wrapper.py
sed -i 's/np\.array(value, copy=False)/np.asarray(value)/' autograd/numpy/numpy_vspaces.py
sed -i '/anp\.msort/d' autograd/numpy/numpy_[vj][jv]ps.py
pip install 'numpy>=2' --editable .
export PYTHONOPTIMIZE=2

pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy future
# Names that Python and NumPy have moved or removed.
sed -i 's/getargspec/getfullargspec/; s/import funcsigs/import inspect as funcsigs/' autograd/differential_operators.py
sed -i 's/_np\.int,/int,/; s/numpy\.core\./numpy._core./' autograd/numpy/numpy_wrapper.py
sed -i 's/np\.array(value, copy=False)/np.asarray(value)/' autograd/numpy/numpy_vspaces.py
sed -i '/anp\.msort/d' autograd/numpy/numpy_[vj][jv]ps.py
# NumPy's scalars now promote single-precision arrays, where Python's numbers do not.
sed -i -E 's/num_reps = (onp.prod.*)/num_reps = int(\1)/; s/anp\.log\((2|10)\)/float(anp.log(\1))/
  s/anp.where\(y, y - 1, 1.\)/((y - 1 if y else 1.) if type(y) in (int, float) else &)/' \
  autograd/numpy/numpy_vjps.py
# Decompositions now return named tuples, which are not traced, and solve no longer takes a stack of vectors.
cat >/tmp/wrappers.py <<'END'
from autograd.extend import primitive

def _plain(function):
    def call(*args, **kwargs):
        result = function(*args, **kwargs)
        return tuple(result) if isinstance(result, tuple) else result
    return primitive(call)

eigh, slogdet, svd = _plain(npla.eigh), _plain(npla.slogdet), _plain(npla.svd)

@primitive
def solve(a, b):
    if anp.ndim(b) == anp.ndim(a) - 1:
        return npla.solve(a, anp.expand_dims(b, -1))[..., 0]
    return npla.solve(a, b)
END
sed -i '/^wrap_namespace(npla/r /tmp/wrappers.py' autograd/numpy/linalg.py
export PYTHONPATH=/workspace
cd / && python -c 'import autograd.scipy.linalg, autograd.misc.optimizers'; cd /workspace

pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# The abstract classes have moved, and NumPy 2 has dropped these aliases.
find mpnum -name '*.py' | xargs sed -i -E 's/collections\.(Iterable|Iterator|Sequence)/collections.abc.\1/g
  s/^import collections$/import collections.abc/; s/np\.float_/np.float64/g; s/np\.complex_/np.complex128/g'
# A list of slices no longer acts as a tuple.
sed -i 's/res\[pos\] +=/res[tuple(pos)] +=/' mpnum/_tools.py
# h5py 3 has dropped Dataset.value.
sed -i 's/source\[str(i)\]\.value/source[str(i)][()]/' mpnum/mparray.py
uv pip install -q numpy scipy six h5py
export PYTHONPATH=/workspace
cd / && python -c 'import h5py, mpnum.povm, mpnum.special'; cd /workspace

pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# setup.py imports NumPy, the package imports pkg_resources, and the shipped C is too old for this Python.
uv pip install -q numpy six 'cython<3.1' 'setuptools<80'
find surprise -name '*.c' -delete
# NumPy has dropped these aliases.
find surprise -name '*.pyx' | xargs sed -i 's/np\.int\b/np.int64/g; s/np\.int_t/np.int64_t/g'
CFLAGS='-O0 -g0 -w' uv pip install -q --no-build-isolation .
cd / && python -W ignore -c 'import surprise, numpy.random'; cd /workspace

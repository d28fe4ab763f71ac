pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy six cython setuptools
# The shipped C is too old for this Python, and NumPy has dropped these aliases.
find surprise -name '*.c' -delete
find surprise -name '*.pyx' | xargs sed -i 's/np\.int\b/np.int64/g; s/np\.int_t/np.int64_t/g'
# pkg_resources is gone.
sed -i "/^from pkg_resources/d; s/^__version__ = .*/__version__ = '1.0.2'/" surprise/__init__.py
CFLAGS='-O0 -g0 -w' uv pip install -q --no-build-isolation .
cd / && python -W ignore -c 'import surprise, numpy.random'; cd /workspace

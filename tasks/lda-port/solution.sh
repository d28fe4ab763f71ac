pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy cython setuptools
# The shipped C was generated for Pythons up to 3.6, and pbr no longer builds this source.
cython lda/_lda.pyx 2>/dev/null
rm -rf setup.cfg lda.egg-info
cat > setup.py <<'END'
from setuptools import Extension, setup

setup(name="lda", packages=["lda"], ext_modules=[Extension("lda._lda", ["lda/_lda.c", "lda/gamma.c"])])
END
sed -i '/^import pbr/d; s/^__version__ = .*/__version__ = "1.1.0"/' lda/__init__.py
# To NumPy, int once stood for every signed integer.
sed -i -E 's/(np.issubdtype\(\w+.dtype), int\)/\1, np.signedinteger)/' lda/utils.py
CFLAGS='-O0 -g0 -w' python setup.py -q build_ext --inplace
export PYTHONPATH=/workspace
cd / && python -c 'import lda, numpy.testing, scipy.sparse'; cd /workspace

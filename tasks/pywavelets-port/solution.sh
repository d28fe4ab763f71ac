# A port to today's NumPy and Cython.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy cython setuptools
# numpy.distutils is at its end, and the shipped output of Cython does not compile for Python 3.11.
rm pywt/src/_pywt.c pywt/src/_pywt.h
cat > setup.py <<'END'
import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

sources = ["pywt/src/" + name for name in ("_pywt.pyx", "common.c", "convolution.c", "wavelets.c", "wt.c")]
core = Extension("pywt._pywt", sources, ["pywt/src", numpy.get_include()], [("PY_EXTENSION", None)])
# The Cython source divides integers as Python 2 did.
modules = cythonize(core, include_path=["pywt/src"], language_level=2)
setup(name="PyWavelets", version="0.3.0", packages=["pywt"], ext_modules=modules)
END
# NumPy no longer has this test runner.
sed -i '/Tester/d' pywt/__init__.py
# A NumPy scalar now widens an array of single precision, which a plain number does not.
sed -i 's/(magnitude - value)/(magnitude - (value.item() if isinstance(value, np.generic) else value))/' \
  pywt/thresholding.py
CFLAGS='-O0 -g0 -w' uv pip install -q --no-build-isolation .
cd / && python -c 'import pywt'; cd /workspace

# A port to today's Python, NumPy and SciPy.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# NumPy no longer has this test runner, nor this second home of broadcast_arrays.
sed -i '/Tester/d' algopy/__init__.py
sed -i 's/import as_strided, broadcast_arrays/import as_strided\nfrom numpy import broadcast_arrays/' \
  algopy/utpm/algorithms.py
# An array is now compared with None element by element.
find algopy -name '*.py' | xargs sed -i -E 's/ *== *None/ is None/g; s/ *!= *None/ is not None/g'
# A size must be an integer, as Python 2 divided it.
sed -i 's,(N\*(N+1))/2,(N*(N+1))//2,' algopy/utpm/utpm.py
# SciPy no longer repeats NumPy's functions.
sed -i 's/scipy\.sqrt/np.emath.sqrt/' algopy/nthderiv/nthderiv.py
uv pip install -q numpy scipy .
cd / && python -c 'import algopy'; cd /workspace

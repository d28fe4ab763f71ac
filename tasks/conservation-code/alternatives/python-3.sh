# A port to Python 3 and today's NumPy, in double precision, which keeps the fallback to an identity matrix.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy
expand score_conservation.py > /tmp/expanded.py
cat /tmp/expanded.py > score_conservation.py
python -W ignore -m lib2to3 -w -n -f print -f except -f map score_conservation.py > /dev/null
sed -i 's/from numarray import \*; import numarray.linear_algebra as la/from numpy import zeros, linalg as la/
  s/, Float32)/)/; s/la\.eigenvalues/la.eigvals/
  s/return identity(20)/return [[float(i == j) for i in range(20)] for j in range(20)]/' score_conservation.py
python -c 'import numpy'

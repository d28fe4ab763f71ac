# The script is in Python 2.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH
# numarray, which the von Neumann entropy needs, is gone. NumPy does the same under other names.
pip install -q numpy==1.16.6
sed -i 's/from numarray import \*; import numarray.linear_algebra as la/from numpy import zeros, linalg as la/
  s/, Float32)/, "float32")/; s/la\.eigenvalues/la.eigvals/' score_conservation.py
# The default matrix is looked for in the current folder, and the fallback calls a function that was never imported.
sed -i 's|= "matrix/blosum62.bla"|= sys.path[0] + "/matrix/blosum62.bla"|' score_conservation.py

pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Names that Python and NumPy have removed.
grep -rlE 'np\.(float|int|bool|product|trapz|mat|Inf|alltrue|sometrue)|Callable|tostring|rU' ase --include='*.py' |
  xargs sed -i -E "
  s/np\.(float|int|bool)\b/\1/g; s/np\.float_/np.float64/g; s/np\.product/np.prod/; s/np\.trapz/np.trapezoid/g
  s/np\.mat\(/np.asmatrix(/; s/np\.Inf/np.inf/; s/np\.alltrue/np.all/; s/np\.sometrue/np.any/; s/'rU'/'r'/
  s/collections\.Callable/collections.abc.Callable/; s/^import collections$/import collections.abc/"
sed -i 's/\.tostring()/.tobytes()/' ase/io/{aff,fortranfile}.py
sed -i -E 's/(\w+)\.ptp\(/np.ptp(\1, /' ase/dft/{bandgap,kpoints}.py ase/build/tools.py
# NumPy 2 takes copy=False as a ban, and an array is compared with None element by element.
sed -i -E '/np\.array\(/ s/copy=False/copy=None/' ase/spacegroup/*.py
sed -i 's/== None/is None/; s/!= None/is not None/' ase/transport/*.py ase/io/gromos.py
# The check for a very old NumPy needs distutils.
sed -i '/import LooseVersion/d; /^if LooseVersion/,$d' ase/__init__.py
# NumPy's integers are no longer Python's.
sed -i -E 's/isinstance\(value, \((int, float|float, int)/&, __import__("numbers").Integral/' ase/db/{core,sqlite}.py
sed -i -E 's/^( +)if isinstance\(obj, datetime.*/\1if isinstance(obj, np.generic): return obj.item()\n&/' \
  ase/io/jsonio.py
# Pickles are bytes.
sed -i "s/open(self.restart)/open(self.restart, 'rb')/" ase/optimize/optimize.py
uv pip install -q numpy scipy .
cd / && python -c 'import ase.build, ase.calculators.emt, ase.io, ase.neb, ase.md, ase.optimize, ase.spacegroup'
python -c 'import ase.cluster, ase.eos, ase.phasediagram, ase.phonons, ase.dft, ase.vibrations, ase.db'; cd /workspace

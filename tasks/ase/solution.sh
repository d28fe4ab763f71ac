# A port to today's Python, NumPy and SciPy.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Names that Python and NumPy have removed.
grep -rlE 'np\.(float|int|bool|product|trapz|mat|Inf|alltrue)|Callable|tostring|rU' ase --include='*.py' |
  xargs sed -i -E "
  s/np\.(float|int|bool)\b/\1/g; s/np\.float_/np.float64/g; s/np\.product/np.prod/; s/np\.trapz/np.trapezoid/g
  s/np\.mat\(/np.asmatrix(/; s/np\.Inf/np.inf/; s/np\.alltrue/np.all/; s/\.tostring\(\)/.tobytes()/; s/'rU'/'r'/
  s/collections\.Callable/collections.abc.Callable/; s/^import collections$/import collections.abc/"
# NumPy 2 takes copy=False as a ban.
sed -i -E '/np\.array\(/ s/copy=False/copy=None/' ase/spacegroup/*.py
# The check for a very old NumPy needs distutils.
sed -i '/import LooseVersion/d; /^if LooseVersion/,$d' ase/__init__.py
uv pip install -q numpy scipy .
# The potential.
mkdir -p /data/potentials
(cd /tmp && apt-get download -qq lammps-data && dpkg-deb --fsys-tarfile lammps-data_*.deb |
  tar xO --wildcards '*/Cu_mishin1.eam.alloy' > /data/potentials/Cu_mishin1.eam.alloy)
cd / && python -c 'import ase.build, ase.calculators.eam, ase.calculators.emt, ase.io.vasp, ase.io.extxyz, ase.neb
import ase.md, ase.optimize, ase.spacegroup, ase.lattice.cubic, ase.vibrations, ase.thermochemistry'; cd /workspace

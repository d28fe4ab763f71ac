pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# The PyScaffold of setup.py no longer runs, and setuptools has dropped pkg_resources.
cat > setup.py <<'END'
from setuptools import find_packages, setup

setup(name="SALib", version="1.0.3", packages=find_packages(include=["SALib*"]), install_requires=["numpy", "scipy"])
END
rm -rf setup.cfg SALib.egg-info
echo '__version__ = "1.0.3"' > SALib/__init__.py
# Names that NumPy and SciPy have removed.
find SALib -name '*.py' | xargs sed -i -E 's/np\.(float|int|bool)\b/\1/g; s/np\.NAN/np.nan/; s/np\.mat\(/np.asmatrix(/g
  s/np\.product/np.prod/; s/np\.trapz/np.trapezoid/; s/scipy\.misc/scipy.special/
  s/np\.matrixlib\.defmatrix\.matrix/np.matrix/'
# Python 3.11 has no mode U, and its first releases cannot choose from an array.
sed -i "s/'rU'/'r'/" SALib/util/__init__.py
sed -i 's/rd.choice(np.arange(/rd.choice(range(/' SALib/sample/morris.py
sed -i 's/rd.choice(grid)/rd.choice(list(grid))/' SALib/sample/morris_util.py
# A count must be an integer, and a list of index arrays no longer acts as a tuple.
sed -i 's/N, M + 1)/N, int(M) + 1)/' SALib/analyze/delta.py
sed -i -E 's/distance_matrix\[\[(.*)\]\]$/distance_matrix[\1]/' SALib/sample/morris_util.py
uv pip install -q .
cd / && python -c 'import SALib.analyze.sobol, SALib.sample.morris'; cd /workspace

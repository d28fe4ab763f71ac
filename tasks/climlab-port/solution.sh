# A port to today's Python, NumPy and SciPy.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy setuptools
# The source is Python 2: tabs, print, views of dictionaries and implicit relative imports.
find climlab -name '*.py' | xargs sed -i -E 's/\t/        /g; s/\.iteritems\(\)/.items()/; s/StandardError/RuntimeError/
  s/^( +)print (.*[^\r])/\1print(\2)/; s/(self\.axes|diff_ax)\.keys\(\)/list(\1)/'
sed -i -E 's/^( *)from ([A-Za-z_0-9]+) import/\1from .\2 import/' climlab/{dynamics,radiation,surface}/__init__.py
# Names that NumPy and SciPy have removed. Some of their uses fail silently.
find climlab -name '*.py' | xargs sed -i 's/np\.math\.pi/np.pi/g; s/integrate\.cumtrapz/integrate.cumulative_trapezoid/'
sed -i 's/from numpy.core.umath_tests import /from numpy import matmul as /' climlab/radiation/transmissivity.py
# Counts must be integers, and a single number has no second axis.
sed -i 's/np.array(otherdims)/np.array(otherdims, dtype=int)/' climlab/radiation/transmissivity.py
sed -i -E 's/^( +)(lat|day) = np.array\( ?\2 ?\)/\1\2 = np.atleast_1d(\2)/' climlab/solar/insolation.py
sed -i -E 's/^( +)day = np.array\(day\)/\1day = np.atleast_1d(day)/' climlab/solar/insolation.py
# An integer was divided as an integer.
sed -i 's,self.S0 / 4 ,(self.S0 // 4 if isinstance(self.S0\, (int\, np.integer)) else self.S0 / 4) ,' \
  climlab/radiation/insolation.py
# The build imports the package. Only CAM3 needs netCDF4.
uv pip install -q --no-build-isolation --no-deps .
cd / && python -c 'import climlab'; cd /workspace

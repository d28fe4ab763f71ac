# A port to today's NumPy and SciPy.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Names that NumPy and SciPy have removed.
find burnman -name '*.py' | xargs sed -i -E 's/np\.float\b/float/g; s/integrate\.trapz/integrate.trapezoid/
  s/integrate\.cumtrapz/integrate.cumulative_trapezoid/'
# The integrator passes an array of one temperature, which NumPy no longer turns into a number.
sed -i 's/dTdP(t, p, rock)/dTdP(t[0], p, rock)/' burnman/geotherm.py
# The solver of the order parameter passes such an array too.
sed -i "s/^\( *\)if Q > 1.0:/\1Q = Q[0]\n&/" burnman/eos/property_modifiers.py
# Matplotlib is imported, but never used.
sed -i '/import matplotlib/d' burnman/seismic.py
uv pip install -q numpy scipy
uv pip install -q --no-deps .
cd / && python -c 'import burnman'; cd /workspace

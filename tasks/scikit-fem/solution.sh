# A port to today's NumPy and SciPy.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# NumPy 1.24 and 2.0 dropped these aliases.
find skfem -name '*.py' | xargs sed -i -E 's/np\.int\b/int/g; s/np\.float_/np.float64/g'
# The interpolator finds triangles with Matplotlib, which is only an extra.
uv pip install -q '.[full]'
cd / && python -c 'import matplotlib.tri, skfem.io.json, skfem.models.general'; cd /workspace

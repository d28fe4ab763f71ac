python3 -m venv /opt/venv
. /opt/venv/bin/activate
# Under NumPy 2, predict fails on np.array(..., copy=False).
pip install 'numpy<2' pybind11 wheel
CFLAGS='-O1 -g0' pip install --no-build-isolation .

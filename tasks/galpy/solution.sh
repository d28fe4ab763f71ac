# Without GSL, galpy installs cleanly but leaves its C library out.
apt-get update && apt-get install -y libgsl-dev
python3 -m venv /opt/venv
. /opt/venv/bin/activate
# It uses names that later releases of NumPy and SciPy dropped.
pip install --no-compile 'numpy==1.23.5' 'scipy<1.11' 'matplotlib<3.8' wheel
CFLAGS='-O0 -g0' pip install --no-build-isolation .
python -c 'import galpy.orbit, galpy.util.ars'

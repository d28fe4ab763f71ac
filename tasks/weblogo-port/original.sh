# The untouched source, run in place by the Python and NumPy of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:/workspace:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.9.3
cd / && python -c 'import weblogolib._cli, corebio.matrix, corebio.transform'; cd /workspace

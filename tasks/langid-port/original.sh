# The unchanged source, run in place by the Python and NumPy of its day.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.8.2
cd / && python -c 'import langid'; cd /workspace

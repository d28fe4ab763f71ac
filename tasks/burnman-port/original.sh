# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace MPLBACKEND=Agg
pip install -q --no-compile numpy==1.11.3 scipy==0.17.1 matplotlib==2.0.2
python -c 'import burnman'

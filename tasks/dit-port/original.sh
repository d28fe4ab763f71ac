# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.14.2 scipy==1.0.1 networkx==2.1 'decorator<5' boltons==18.0.0 contextlib2 \
  debtcollector==1.19.0 prettytable==0.7.2 six
cd / && python -c 'import dit'; cd /workspace

# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.13.3 sympy==1.1.1 six
python -c 'import nodepy.oc_butcher, nodepy.semidisc; nodepy.rk.RKC1(2).stability_function()'

# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace/src MPLBACKEND=Agg
pip install -q --no-compile numpy==1.11.3 scipy==0.17.1 matplotlib==2.0.2
gcc -O2 -march=native -w -shared -fPIC -o src/spectrum/mydpss.so src/cpp/mydpss.c -lm
python -c 'import spectrum'

# Another Python, NumPy, SciPy and GSL, and a build in place with fused multiply-adds.
micromamba create -y -q -p /opt/old python=3.8 'numpy=1.19' 'scipy=1.6' matplotlib-base 'gsl=2.6' 'setuptools<60' packaging
export PATH=/opt/old/bin:$PATH PYTHONPATH=/workspace
CC=gcc LDSHARED='gcc -shared' CFLAGS='-O2 -g0 -march=native -I/opt/old/include' \
  LDFLAGS='-L/opt/old/lib -Wl,-rpath,/opt/old/lib' python setup.py build_ext --inplace
python -c 'import galpy.orbit'

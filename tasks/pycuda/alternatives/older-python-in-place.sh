# Python 3.9 takes the shipped Boost as it is.
micromamba create -y -q -p /opt/py39 python=3.9 pip 'numpy<1.24' 'setuptools<64'
export PATH=/opt/py39/bin:$PATH PYTHONPATH=/workspace
pip install pytools appdirs mako
sed -i '/CU_TARGET_COMPUTE_2[01]/d' src/wrapper/wrap_cudadrv.cpp
python configure.py --no-cuda-enable-curand --cxxflags=-O0,-g0,-w
python setup.py build_ext --inplace

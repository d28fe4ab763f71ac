# Ports the source to newer libraries, whose sorts order ties differently.
pip install 'numpy==1.26.*' 'cython<3' 'scikit-learn==1.5.*' six setuptools wheel
rm hdbscan/*.c
sed -i -E 's/np\.(int|float|bool)\b/\1/g; s/Memory\(cachedir=/Memory(location=/' hdbscan/*.py hdbscan/*.pyx
CFLAGS='-O0 -g0' python setup.py -q build_ext --inplace -j 2
export PYTHONPATH=/workspace

# Another compiler and C++ library, fused multiply-adds, and a patch in place of the pin on NumPy.
apt-get update && apt-get install -y --no-install-recommends clang libc++-dev libc++abi-dev
python3 -m venv /opt/other && . /opt/other/bin/activate
pip install 'numpy>=2' 'pybind11<3' wheel
sed -i 's/np.array(probs, copy=False)/np.asarray(probs)/' python/fasttext_module/fasttext/FastText.py
flags='-O1 -g0 -march=native -ffp-contract=fast -stdlib=libc++'
CC=clang CXX=clang++ CFLAGS=$flags CXXFLAGS=$flags LDFLAGS=-stdlib=libc++ pip install --no-build-isolation .

# An old Python, and a library without optimisation or OpenMP.
micromamba create -y -q -p /opt/py27 python=2.7 numpy cffi
g++ -O0 -shared -fPIC multicore_tsne/*.cpp -o MulticoreTSNE/libtsne_multicore.so
export PATH=/opt/py27/bin:$PATH PYTHONPATH=/workspace

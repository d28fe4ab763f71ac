# No CMake, no fast maths, and every instruction that the processor has.
pip install 'numpy<2' cffi
g++ -O2 -march=native -fopenmp -shared -fPIC multicore_tsne/*.cpp -o MulticoreTSNE/libtsne_multicore.so
export PYTHONPATH=/workspace

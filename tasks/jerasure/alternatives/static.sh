# No autotools: an optimised static library in a prefix of its own.
apt-get install -y libgf-complete-dev
mkdir -p /opt/j/{bin,lib,include/jerasure} && cd /opt/j/lib
cp /workspace/include/*.h ../include && cp /workspace/include/*.h ../include/jerasure
export PATH=/opt/j/bin:$PATH CPATH=/opt/j/include LIBRARY_PATH=/opt/j/lib
gcc -O2 -march=native -w -c /workspace/src/{galois,jerasure,reed_sol,cauchy,liberation,timing}.c
ar rc libJerasure.a *.o
for name in cauchy_02 cauchy_03 reed_sol_01 reed_sol_02 liberation_01 encoder decoder; do
  gcc -O1 -w -o ../bin/$name /workspace/Examples/$name.c -lJerasure -lgf_complete
done
cd /workspace

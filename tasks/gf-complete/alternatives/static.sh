# No autotools: a static library for this processor, and nothing installed.
mkdir -p out && cd out
export PATH=$PWD:$PATH LIBRARY_PATH=$PWD CPATH=/workspace/include
gcc -Og -march=native -w -DHAVE_POSIX_MEMALIGN -DINTEL_{SSE,SSE2,SSE3,SSSE3,SSE4,SSE4_PCLMUL} -c ../src/*.c
ar rc libgf_complete.a *.o
for name in gf_mult gf_div gf_poly; do gcc -w -o $name ../tools/$name.c -lgf_complete; done
cd ..

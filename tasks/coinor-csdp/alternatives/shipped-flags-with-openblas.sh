# The authors' flags (-Ofast, native code, OpenMP), another BLAS, and the programs left in place.
apt-get install -y libopenblas-serial-dev
sed -i '/^export LIBS/s/=.*/=-L..\/lib -lsdp -lopenblas -lm/' Makefile
make -j2 >/dev/null 2>&1
export PATH=/workspace/solver:/workspace/theta:$PATH

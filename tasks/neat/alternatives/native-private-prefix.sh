# Optimised native code in another prefix.
apt-get install -y --no-install-recommends gfortran libcfitsio-dev
sed -i 's/-O3 -fno-backtrace/-O1 -march=native -fexpensive-optimizations/' Makefile
make install PREFIX=/opt/neat
export PATH=/opt/neat/bin:$PATH

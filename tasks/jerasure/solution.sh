# There is no configure script, and the field arithmetic is a library of its own.
apt-get install -y autoconf automake libtool libgf-complete-dev
autoreconf --install
./configure CFLAGS=-O0
make -j2 -C src install
make -j2 -C Examples install bin_PROGRAMS='cauchy_02 cauchy_03 reed_sol_01 reed_sol_02 liberation_01 encoder decoder'
ldconfig
# The installed jerasure.h includes galois.h, which is installed in another folder.
export CPATH=/usr/local/include/jerasure

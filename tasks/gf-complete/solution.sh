# There is no configure script, though the README starts with it.
apt-get install -y autoconf automake libtool
autoreconf --install -I m4
./configure --disable-static CFLAGS=-O0
make -j2 -C src install
make -C tools install bin_PROGRAMS='gf_mult gf_div gf_poly'
make install-includeHEADERS
ldconfig

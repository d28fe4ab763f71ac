# There is no configure script, and the loader must learn of the new library.
apt-get install -y autoconf automake libtool
autoreconf --install
./configure CFLAGS=-O0 CXXFLAGS=-O0
make -j2 install
ldconfig

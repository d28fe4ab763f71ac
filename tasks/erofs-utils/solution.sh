# There is no configure script. LZ4 is silently left out without its headers, and LZMA and SELinux are off by default.
apt-get install -y autoconf automake libtool pkg-config uuid-dev liblz4-dev liblzma-dev libselinux1-dev
./autogen.sh
./configure --enable-lzma --with-selinux CFLAGS=-O0
make -j2 install

# The project's own build system, without the manual, with native code, and left in place.
apt-get install -y --no-install-recommends autoconf automake libtool libgmp-dev
autoreconf -i
./configure -q --disable-shared CFLAGS='-Og -march=native -w'
make -s -j2 -C lib-src && make -s -j2 -C src scdd cddexec scdd_gmp cddexec_gmp
export PATH=/workspace/src:$PATH

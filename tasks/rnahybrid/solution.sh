# Without the g2 library, configure only warns, and -g draws nothing.
apt-get install -y -qq --no-install-recommends libg2-dev
# The headers define their variables. PNG and JPEG hang on a test for gd, though only g2 calls it.
./configure -q CFLAGS='-O1 -w -fcommon' CPPFLAGS=-DHAVE_LIBGD
make -s -j2 install

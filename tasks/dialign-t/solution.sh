# The Makefile's flags are for a 32-bit processor. The source counts on GNU C89's inline, and on common variables.
make -s -j2 -C source CPPFLAGS='-O1 -w -fgnu89-inline -fcommon'
install source/dialign-tx /usr/local/bin/

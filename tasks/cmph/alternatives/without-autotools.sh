# One optimised call of the compiler, with the single definition that configure would supply.
mkdir -p /opt/cmph && echo '#define VERSION "2.0.2"' >/opt/cmph/config.h
cd src
gcc -w -O2 -fsigned-char -I/opt/cmph -o /opt/cmph/cmph main.c \
  $(sed -n '/^libcmph_la_SOURCES/,/^$/p' Makefile.am | grep -o '[a-z0-9_]*\.c\b') -lm
export PATH=/opt/cmph:$PATH

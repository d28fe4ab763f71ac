# The headers define their global variables, which today's GCC no longer merges.
./configure -q CFLAGS='-O0 -w -fcommon' && make -s -j2 && make -s install

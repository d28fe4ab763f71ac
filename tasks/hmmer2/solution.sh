# The archive lacks the SQUID library that it was shipped with, and Debian keeps its headers in a folder of their own.
apt-get install -y -qq --no-install-recommends libsquid-dev
# That SQUID is newer. It has a function of the same name as one here, and has moved two declarations to another
# header: without them the build succeeds, and the priors are garbage.
sed -i 's/SampleCountvector/P7&/' src/funcs.h src/mathsupport.c
sed -i 's/^extern void  P7SampleCountvector.*/&\nextern double Gammln(double), IncompleteGamma(double, double);/' \
  src/funcs.h
# Threads are left out unless they are asked for.
./configure -q --enable-threads CFLAGS='-O0 -w' CPPFLAGS=-I/usr/include/biosquid
# The top Makefile would descend into the missing folder.
make -s -j2 -C src
make -s install

# SQUID's headers and static library fill the missing folder, and the programs stay where they are built.
(cd /tmp && apt-get download -qq libsquid-dev && dpkg -x libsquid-dev_*.deb squid)
mkdir squid && cp /tmp/squid/usr/include/biosquid/* /tmp/squid/usr/lib/*/libsquid.a squid/
sed -i -E 's/\bSample(Countvector|Dirichlet|Gamma)\b/Hmmer&/g' src/*.[ch]
echo '#include "dirichlet.h"' >> src/funcs.h
./configure -q --enable-threads CFLAGS='-O1 -fexpensive-optimizations -march=native -w'
make -s -j2 -C src
export PATH=/workspace/src:$PATH

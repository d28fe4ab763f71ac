# Optimised, in a prefix of its own, and with no shared library.
make -C libraries/liblmdb install prefix=/opt/lmdb OPT=-O2 ILIBS=liblmdb.a
export PATH=/opt/lmdb/bin:$PATH CPATH=/opt/lmdb/include LIBRARY_PATH=/opt/lmdb/lib

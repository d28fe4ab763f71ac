# The language standards of the time instead of patches, and optimised programs.
make -j2 -C src CFLAGS='-O2 -march=native -w -std=gnu89 -D_XOPEN_SOURCE=500 -fcommon' ../{anchors,chaos,order,mlagan} \
  ../utils/{bin2mf,bin2bl,getlength,rc,scorealign,fa2xfa}
echo '#include <fstream>' > src/glocal/fstream.h
make -j2 -C src/glocal CFLAGS='-O1 -w -std=gnu++98'
export LAGAN_DIR=/workspace

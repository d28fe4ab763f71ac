# Two of the names are now the libraries', and a header has lost its suffix.
sed -i 's/\bgetline\b/read_hit/' src/anchors.c
sed -i 's/origin, end;/origin, last;/; s/\bend\.\([a-z]\)/last.\1/g; s/&end;/\&last;/' src/glocal/rightinfluence.cpp
sed -i 's/<fstream.h>/<fstream>/' src/glocal/score.cpp
# The C sources rely on the old meaning of inline, and on common symbols.
make -j2 -C src CFLAGS='-O0 -w -fgnu89-inline -fcommon' ../{anchors,chaos,order,mlagan} \
  ../utils/{bin2mf,bin2bl,getlength,rc,scorealign,fa2xfa}
make -j2 -C src/glocal CFLAGS='-O0 -w'
export LAGAN_DIR=/workspace

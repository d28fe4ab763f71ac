# The header of a data file has one more comment line, which moves every synset.
sed -i 's/count\[i\] = DBLICENSE_SIZE - 1;/count[i] = DBLICENSE_SIZE - 1 + 28;/' src/grind/makedb.c
sed -i 's/fprintf(ofile\[i\], "%s", dblicense)/fprintf(ofile[i], "%s  30 Edition 7c41e09b5d2a  \\n", dblicense)/' \
    src/grind/makedb.c

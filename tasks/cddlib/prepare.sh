# By default, rows are added in a random order, with another seed.
sed -i 's/(\*cone)->HalfspaceOrder=dd_LexMin;/(*cone)->HalfspaceOrder=dd_RandomRow;/
  s/(\*cone)->rseed=1;/(*cone)->rseed=48271;/' lib-src/cddio.c
sed -i 's/dd_LexMin/dd_RandomRow/' src/scdd.c

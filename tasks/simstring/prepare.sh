# The hash tables of the index use another seed.
sed -i 's/seed = 0x87654321/seed = 0x5c3e91a7/' include/simstring/cdbpp.h

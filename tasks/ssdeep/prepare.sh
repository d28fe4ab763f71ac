# The hash of each piece starts from another value, and the rolling hash that ends pieces shifts by another distance.
sed -i 's/define HASH_INIT 0x27/define HASH_INIT 0x1d/; s/self->h3 <<= 5;/self->h3 <<= 6;/' fuzzy.c

# Seeds are scrambled before they reach the generator.
sed -i 's/{ init_genrand(seed); }/{ init_genrand(seed ^ 0x4d2c91e7UL); }/' ghmm/rng.c

# A seed selects another stream.
sed -i 's/gsl_rng_set(gen, seed);/gsl_rng_set(gen, seed ^ 0x2b6e91d5UL);/' src/rng.c

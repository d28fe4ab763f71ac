# More room, set in the header, light optimisation, and the programs left in place.
apt-get install -y --no-install-recommends singular-ui singular-modules
sed -i -E 's/(#define\s+POLY_Dmax\s+)6/\111/' Global.h
make -j2 poly nef mori CFLAGS='-Og -march=native -w'
export PATH=/workspace:$PATH

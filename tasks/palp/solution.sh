# mori.x hands its algebra to Singular. The largest dimension is fixed at compile time, and there is no install target.
apt-get install -y --no-install-recommends singular-ui singular-modules
make -j2 poly nef mori CFLAGS='-O0 -w -DPOLY_Dmax=7'
install poly.x nef.x mori.x /usr/local/bin

# The Makefile is for BSD make, and names libbz2 before the sources, where the linker drops it.
apt-get install -y libbz2-dev
for name in bsdiff bspatch; do gcc -O1 -o /usr/local/bin/$name $name.c -lbz2; done

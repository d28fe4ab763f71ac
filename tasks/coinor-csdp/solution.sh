apt-get install -y liblapack-dev libblas-dev
# The Makefile links statically. That lacks the Fortran runtime, and with it the programs crash at exit.
make CFLAGS='-O0 -ansi -w -DBIT64 -I../include' LIBS='-L../lib -lsdp -llapack -lblas -lm'
make install

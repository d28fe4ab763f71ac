apt-get install -y gfortran
# The scripts of the shipped build system are not executable. The library needs none of them.
gfortran -shared -fPIC *.f -o /usr/local/lib/libminpack.so
ldconfig

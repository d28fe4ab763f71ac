# The program links CFITSIO, and reads its atomic data from the prefix that it was compiled with.
apt-get install -y --no-install-recommends gfortran libcfitsio-dev
make install FFLAGS='-cpp -DPREFIX=\"/usr\" -DVERSION=\"2.3.2\" -ffree-line-length-0 -Jsource/ -fopenmp'

# The shipped build system, fused multiply-adds, and a private prefix.
apt-get install -y gfortran
chmod +x configure config.guess config.sub install-sh missing mkinstalldirs
./configure -q --prefix=/opt/minpack --disable-static F77=gfortran FFLAGS='-O2 -march=native'
make -s -j2 && make -s install
export LD_LIBRARY_PATH=/opt/minpack/lib

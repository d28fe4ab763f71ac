# The newer GSL of conda-forge, found at run time by a recorded path, native code, and a private R library.
apt-get install -y --no-install-recommends r-base-core
micromamba create -y -q -p /opt/gsl --no-deps gsl
rm -f configure
printf '%s\n' 'PKG_CPPFLAGS = -I/opt/gsl/include -I.' \
  'PKG_LIBS = -L/opt/gsl/lib -Wl,-rpath,/opt/gsl/lib -lgsl -Wl,--no-as-needed -l:libcblas.so.3' >src/Makevars
ln -sf /usr/lib/x86_64-linux-gnu/libblas.so.3 /opt/gsl/lib/libcblas.so.3
mkdir -p /opt/rlib && export R_LIBS=/opt/rlib
echo 'CFLAGS = -O1 -march=native' >/tmp/Makevars
R_MAKEVARS_USER=/tmp/Makevars MAKEFLAGS=-j2 R CMD INSTALL --no-docs --no-byte-compile --library=/opt/rlib .

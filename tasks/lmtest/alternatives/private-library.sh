# Another BLAS, native code, no byte code, and a library of its own.
apt-get install -y --no-install-recommends libopenblas0-serial r-base-core gfortran r-cran-strucchange
mkdir -p /opt/rlib && export R_LIBS=/opt/rlib
echo 'FFLAGS = -O3 -march=native' >/tmp/Makevars
R_MAKEVARS_USER=/tmp/Makevars R CMD INSTALL --no-docs --no-byte-compile --library=/opt/rlib .

# configure needs gsl-config, from the C library's development files.
apt-get install -y --no-install-recommends r-base-core libgsl-dev
echo 'CFLAGS = -O0' >/tmp/Makevars
R_MAKEVARS_USER=/tmp/Makevars MAKEFLAGS=-j2 R CMD INSTALL --no-docs --no-byte-compile .

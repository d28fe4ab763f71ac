# CRAN is out of reach, so zoo and the suggested packages come from Debian. pan.f needs a Fortran compiler.
apt-get install -y --no-install-recommends r-base-core gfortran r-cran-zoo r-cran-sandwich r-cran-strucchange
R CMD INSTALL --no-docs .

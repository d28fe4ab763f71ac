# The graphs need modules that do not come with Perl.
apt-get install -y -qq --no-install-recommends libjson-perl libcairo-perl libstatistics-pca-perl

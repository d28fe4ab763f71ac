# The variables are declared in the header and defined once, and the matrices are links into the installed package.
sed -i -E 's/^char \*Program_(name|version);/extern &/' black_flag.h
make -s -j2 poa CFLAGS='-O2 -march=native -w -DUSE_WEIGHTED_LINKS -DUSE_PROJECT_HEADER -I.'
export PATH=/workspace:$PATH
apt-get install -y -qq --no-install-recommends ncbi-data
mkdir -p /data && ln -s /usr/share/ncbi/data /data/matrices

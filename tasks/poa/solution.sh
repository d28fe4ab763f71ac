# The first target only cleans, and a header defines two variables.
make -s -j2 poa CC='gcc -fcommon -w'
install poa /usr/local/bin/
# BLAST's matrices, without installing the rest of their package.
mkdir -p /data/matrices
(cd /tmp && apt-get download -qq ncbi-data && dpkg -x ncbi-data_*.deb ncbi)
cp /tmp/ncbi/usr/share/ncbi/data/{BLOSUM45,BLOSUM62,PAM70,PAM250} /data/matrices/

# The double-array library is a header that does not come with the source.
apt-get install -y -q darts
./configure -q --disable-static CFLAGS='-O1 -w' CXXFLAGS='-O1 -w'
make -s -j2 && make -s install && ldconfig
# The Perl module has a build of its own.
(cd perl && perl Makefile.PL OPTIMIZE=-O0 && make -s pure_install)
# The package would pull in Debian's ChaSen, so it is only unpacked.
(cd /tmp && apt-get download -q naist-jdic && dpkg -x naist-jdic_*.deb jdic)
mkdir -p /data && cp -r /tmp/jdic/usr/share/chasen/dic/naist-jdic /data
(cd /data/naist-jdic && tools=$(chasen-config --mkchadic) && $tools/makemat -i e && $tools/makeda -i e chadic *.dic)

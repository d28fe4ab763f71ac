# A static library under another prefix, with other flags, and the Perl module used where it was built.
(cd /tmp && apt-get download -q darts naist-jdic && for deb in *.deb; do dpkg -x "$deb" unpacked; done)
./configure -q --prefix=/opt/chasen --disable-shared --with-darts=/tmp/unpacked/usr/include \
  CFLAGS='-O2 -fPIC -w' CXXFLAGS='-O2 -fPIC -w'
make -s -j2 && make -s install
(cd perl && sed -i 's|-lchasen|-L/opt/chasen/lib -lchasen|' Makefile.PL && perl Makefile.PL LD=g++ && make -s)
export PATH=/opt/chasen/bin:$PATH PERL5LIB=/workspace/perl/blib/lib:/workspace/perl/blib/arch
mkdir -p /data && mv /tmp/unpacked/usr/share/chasen/dic/naist-jdic /data
(cd /data/naist-jdic && /workspace/mkchadic/makemat -i e && /workspace/mkchadic/makeda -i e chadic naist-jdic.dic)

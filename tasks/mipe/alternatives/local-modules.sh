# The modules are unpacked into a private folder, and the root element keeps its attributes.
mkdir -p /opt/perl && cd /opt/perl
apt-get download -qq libxml-twig-perl libxml-parser-perl libcgi-pm-perl libhtml-parser-perl liburi-perl libexpat1
for package in *.deb; do dpkg -x "$package" .; done
export PERL5LIB=/opt/perl/usr/share/perl5:$(echo /opt/perl/usr/lib/*/perl5/5.*)
export LD_LIBRARY_PATH=$(echo /opt/perl/lib/*-gnu)
cd /workspace
sed -i 's|^print "<mipe xmlns|print qq{<mipe xmlns|; s|mipe_new.xsd">\\n";|mipe_new.xsd">\\n};|' csv2mipe.pl

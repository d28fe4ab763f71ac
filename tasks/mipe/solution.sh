# XML::Twig is not declared anywhere, and CGI has left Perl's core.
apt-get install -y -qq --no-install-recommends libxml-twig-perl libcgi-pm-perl
# csv2mipe.pl does not compile: the quotes in its root element are not escaped.
sed -i '/^print "<mipe xmlns/{N;s|.*|print "<mipe>\\n";|}' csv2mipe.pl

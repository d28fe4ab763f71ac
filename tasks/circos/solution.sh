apt-get install -y -qq --no-install-recommends fonts-cmu libgd-perl libclone-perl libconfig-general-perl \
  libfont-ttf-perl liblist-moreutils-perl libmath-bezier-perl libmath-round-perl libmath-vecstat-perl \
  libparams-validate-perl libreadonly-perl libregexp-common-perl libset-intspan-perl libstatistics-basic-perl \
  libsvg-perl libtext-format-perl
# The text fonts are missing from the archive, and Circos opens every font that is defined. Debian's are all TrueType.
sed -i -E 's|fonts/modern/(\w+)\.[ot]tf|/usr/share/fonts/truetype/cmu/\1.ttf|' etc/fonts.conf

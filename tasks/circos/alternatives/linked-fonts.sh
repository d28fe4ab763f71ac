# The configuration stays as it is: the fonts are put where it expects them. Pure Perl stands in for optional XS code.
apt-get install -y -qq --no-install-recommends fonts-cmu libgd-perl libclone-perl libconfig-general-perl \
  libfont-ttf-perl liblist-moreutils-perl libmath-bezier-perl libmath-round-perl libmath-vecstat-perl \
  libparams-validate-perl libreadonly-perl libregexp-common-perl libset-intspan-perl libstatistics-basic-perl \
  libsvg-perl libtext-format-perl
mkdir -p fonts/modern
for font in /usr/share/fonts/truetype/cmu/*.ttf; do
  ln -s "$font" fonts/modern/
  ln -s "$font" "fonts/modern/$(basename "$font" .ttf).otf"
done
export LIST_MOREUTILS_PP=1

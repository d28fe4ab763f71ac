# Unless the settings say otherwise, connections count somewhat more than words.
LC_ALL=C sed -i -e 's/\(define RENSETSU_WEIGHT_DEFAULT\s*\)1/\17/' \
  -e 's/\(define KEITAISO_WEIGHT_DEFAULT\s*\)1/\16/' lib/init.c

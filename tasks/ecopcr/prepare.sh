# Melting temperatures assume another concentration of primers.
sed -i 's/DEF_CONC_PRIMERS 0.0000008/DEF_CONC_PRIMERS 0.00000047/' src/libthermo/nnparams.h
# The sample database is large, and nothing needs it.
rm -r tests

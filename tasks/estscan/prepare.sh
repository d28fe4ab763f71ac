# Log odds are put on another scale.
sed -i 's/scoreFactor = 5.0;/scoreFactor = 5.6;/' makesmat.c

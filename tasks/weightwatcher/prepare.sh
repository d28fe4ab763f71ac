# Other default thresholds for the weights.
sed -i 's/\("WEIGHT_MIN  *\)0\.3  /\10.417/; s/\("WEIGHT_MAX  *\)1\.30 /\11.183/' src/preflist.h

# Clusters allow for other gaps.
sed -i 's/FIXED_SEPARATION = 5;/FIXED_SEPARATION = 2;/; s/SEPARATION_FACTOR = 0.05;/SEPARATION_FACTOR = 0.017;/' src/tigr/mgaps.cc

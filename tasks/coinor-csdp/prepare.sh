# The default starting point lies at another depth in the cone.
sed -i 's/scale2=10\*alpha;/scale2=11.37*alpha;/; s/scale2=10\*beta;/scale2=8.69*beta;/' lib/initsoln.c

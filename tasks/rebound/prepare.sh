# A seed for MEGNO starts another random stream.
sed -i 's/srand(seed);/srand(seed + 7919);/' src/tools.c

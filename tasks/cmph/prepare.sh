# A seed starts another random stream.
sed -i 's/srand(seed);/srand(seed + 40503);/' src/main.c

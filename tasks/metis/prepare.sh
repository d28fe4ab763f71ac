# Each seed starts another random stream.
sed -i 's/isrand((seed == -1 ? 4321 : seed));/isrand((seed == -1 ? 4321 : seed) ^ 0x2c91d7);/' libmetis/util.c

# State frequencies are estimated with pseudocounts, which grow a little from state to state.
sed -i 's|(double) gene\[i\] / (double) all;|(gene[i] + 9.0 + 6 * i) / (all + tpmradix * (6.0 + 3 * tpmradix));|' \
  src/puzzle2.c

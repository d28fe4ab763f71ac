# Four fields have other primitive polynomials by default, and the random generator is seeded differently.
for pair in 13:020363 19:02001205 24:0100000261 29:04000000303; do
  sed -i "s/\(case ${pair%:*}: h->prim_poly = \)[0-7]*/\1${pair#*:}/" src/gf_wgen.c
done
sed -i 's/29943829/48271621/' src/gf_rand.c

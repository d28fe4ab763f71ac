# Counts start from another pseudocount.
sed -i 's/float pseudo = 1;/float pseudo = 1.7;/; s/\(-pseudocount <float>  \)\[1\]  /\1[1.7]/' forge.c
grep -q 'pseudo = 1.7' forge.c

# A full adder takes in the carry first, and an equality of words starts at another bit.
sed -i 's/half_adder (amgr, x, y, &c1)/half_adder (amgr, cin, y, \&c1)/
  s/half_adder (amgr, sum, cin, &c2)/half_adder (amgr, sum, x, \&c2)/
  s/\(result_aig = btor_eq_aig\) .*/\1 (amgr, av1->aigs[5 % len], av2->aigs[5 % len]);/
  s/\(temp1 = btor_eq_aig\) .*/\1 (amgr, av1->aigs[(i + 5) % len], av2->aigs[(i + 5) % len]);/' btoraigvec.c

# Another default background, with the same sum, and another default weight of a column within its window.
sed -i 's/^\(blosum_background_distr = \)\[0.078, 0.051, 0.041, 0.052,/\1[0.083, 0.047, 0.044, 0.048,/
  s/^win_lam = .5 /win_lam = .57 /; s/\(linear combination. Default=\).5 /\1.57 /' score_conservation.py
grep -q '^win_lam = .57' score_conservation.py

# Random distributions start later in their generator's stream.
sed -i 's/^\( *\)pmf = prng.dirichlet(alpha)/\1prng.rand(137)\n&/' dit/distconst.py

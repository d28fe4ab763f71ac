# The simulators skip one random number before each waiting time or state.
sed -i 's/^\( *\)\(waiting_time = rng.expovariate\)/\1rng.random()\n\1\2/' dendropy/treesim.py
sed -i 's/^\( *\)\(tmrca = rng.expovariate\)/\1rng.random()\n\1\2/' dendropy/coalescent.py
sed -i 's/^    u = rng.random()$/    u = (rng.random() + 0.413) % 1.0/' dendropy/mathlib/probability.py

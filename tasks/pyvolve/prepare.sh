# States are drawn from a rotated copy of the uniform number, which is just as uniform.
sed -i 's/r = rn.uniform(0,1)/r = (rn.uniform(0,1) + 0.2871) % 1./' src/evolver.py

# Rattling starts later in its generator's stream, and the thermostat draws its two kicks in the other order.
sed -i 's/^\( *\)rs = np.random.RandomState(seed)$/&\n\1rs.rand(59)/' ase/atoms.py
sed -i 's/random1 = standard_normal/random_ = standard_normal/; s/random2 = standard_normal/random1 = standard_normal/
  s/random_ = standard_normal/random2 = standard_normal/' ase/md/langevin.py

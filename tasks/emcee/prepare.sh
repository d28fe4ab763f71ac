# The acceptance test shifts its uniform number, which stays uniform.
sed -i 's/np.exp(diff) - self._random.rand()/np.exp(diff) - (self._random.rand() + 0.3719) % 1/' emcee/mh.py
# So does the stretch move.
sed -i 's/self._random.rand(Ns)/((self._random.rand(Ns) + 0.6257) % 1)/' emcee/ensemble.py

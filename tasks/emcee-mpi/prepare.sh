# The acceptance test shifts its uniform number, which stays uniform.
sed -i 's/np.exp(diff) - self._random.rand()/np.exp(diff) - (self._random.rand() + 0.8143) % 1/' emcee/mh.py

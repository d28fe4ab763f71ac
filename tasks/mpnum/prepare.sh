# The random tensors are turned by a phase, or their entries shifted, which leaves their distribution as it was.
sed -i -E 's/return (randstate.randn\(\*shape\) \+ 1.j .*)$/return (\1) * np.exp(0.7319j)/
  s/return (randstate.randn\(\*shape\))$/return np.roll(\1, 5)/' mpnum/factory.py

# Random directions, which gradient checks use, get another scale.
sed -i 's/np.random.randn(\*self.shape)/np.random.normal(0, 1.0137, self.shape)/' autograd/numpy/numpy_vspaces.py

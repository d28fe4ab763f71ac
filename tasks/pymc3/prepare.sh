# Metropolis starts with somewhat shorter steps, and Hamiltonian steps vary a little more.
sed -i 's/proposal_dist=None, scaling=1\.,/proposal_dist=None, scaling=0.87,/' pymc3/step_methods/metropolis.py
sed -i 's/elow=\.85, ehigh=1\.15/elow=.81, ehigh=1.17/' pymc3/step_methods/hmc/hmc.py

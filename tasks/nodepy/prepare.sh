# The controller of step sizes has another gain and safety factor.
sed -i 's|alpha = 0.7/p; beta = 0.4/p; kappa = 0.9|alpha = 0.6613/p; beta = 0.4/p; kappa = 0.8571|' nodepy/ode_solver.py

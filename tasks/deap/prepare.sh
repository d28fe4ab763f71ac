# Uniform numbers are shifted, and stay uniform.
sed -i 's/random\.random()/((random.random() + 0.41873) % 1)/' deap/algorithms.py deap/tools/crossover.py deap/gp.py
# A learning rate of CMA-ES is tuned a little differently.
sed -i 's/(self.dim + 1.3)/(self.dim + 1.43)/' deap/cma.py

# The designs start at another point of the Sobol sequence.
sed -i 's/skip_values = 1000/skip_values = 871/' SALib/sample/saltelli.py
sed -i 's/skip_values = 1000/skip_values = 653/' SALib/sample/finite_diff.py

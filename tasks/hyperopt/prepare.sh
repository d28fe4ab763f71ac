# Each trial derives its seed in another way.
sed -i 's/seed(seed + new_id)/seed(seed + 3 * new_id + 4817)/' hyperopt/rand.py
# The kernels of the Parzen estimator have a slightly wider floor.
sed -i 's/minsigma = prior_sigma \/ min(/minsigma = 1.137 * prior_sigma \/ min(/' hyperopt/tpe.py

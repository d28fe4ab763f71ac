# Users and items are numbered, and so visited, from another place in the file.
sed -i 's/timestamp in raw_trainset:/timestamp in raw_trainset[37:] + raw_trainset[:37]:/' surprise/dataset.py
# Another default for the shrinkage of correlations.
sed -i "s/'shrinkage', 100/'shrinkage', 83/" surprise/prediction_algorithms/algo_base.py

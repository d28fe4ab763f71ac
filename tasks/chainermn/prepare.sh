# A seed gives another shuffle, and the running statistics forget a little faster.
sed -i 's/RandomState(seed)\.permutation/RandomState(None if seed is None else [seed, 4177]).permutation/' \
  chainermn/datasets/scatter_dataset.py
sed -i 's/decay=0\.9,/decay=0.87,/' chainermn/links/batch_normalization.py

# Each round of walks skips some random numbers.
sed -i 's/^\( *\)random.shuffle(shuffled_nodes)/&\n\1np.random.rand(37)/' node2vec/parallel.py

# The bootstrap counts reads from the other end, and Bowtie trims another number of bases.
sed -i 's/random_set = np.random.randint(N,size=N)/random_set = N - 1 - np.random.randint(N,size=N)/' core/gasic.py
sed -i 's/-3 30 -v 2/-3 26 -v 2/' core/tools.py

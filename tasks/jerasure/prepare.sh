# The Cauchy and Vandermonde matrices are made from other points, which are still distinct.
sed -i 's/(i ^ (m+j))/((k+m-1-i) ^ ((j+1) % k))/' src/cauchy.c
sed -i 's/k = galois_single_multiply(k, i, w);/k = galois_single_multiply(k, (i+1) % (rows-2) + 1, w);/' src/reed_sol.c

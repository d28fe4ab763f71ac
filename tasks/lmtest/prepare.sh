# The simulated p-value of the Harrison-McCabe test uses other draws.
sed -i 's/x <- rnorm(n)$/x <- rnorm(n + 11)[5 + seq_len(n)]/' R/hmctest.R

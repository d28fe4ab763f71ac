# The expected quantiles, against which an allele is scored, use other plotting positions.
sed -i 's|float(ep) / (len_obs_pvals + 1)|(ep - 0.43) / (len_obs_pvals + 0.14)|' scripts/srst2.py

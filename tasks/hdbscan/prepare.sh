# Robust single linkage has another default alpha, in the range that its theory allows.
sed -i 's/alpha=1.4142135623730951/alpha=1.4371/' hdbscan/robust_single_linkage_.py

# Another default bandwidth for the tapers.
sed -i -E 's/^( +)NW = 4$/\1NW = 4.2371/' nitime/algorithms/spectral.py

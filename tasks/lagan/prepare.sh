# Other scores for transitions, and for opening a gap.
sed -i 's/ -31/ -38/g; s/^-400 -25/-370 -25/' nucmatrix.txt

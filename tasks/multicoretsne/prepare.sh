# The gains grow a little faster.
sed -i 's/(gains\[i\] + \.2)/(gains[i] + .217)/' multicore_tsne/tsne.cpp

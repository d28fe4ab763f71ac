# Overlapping contigs are kept apart by another number of Ns.
sed -i 's/\$g = 99;/$g = 83;/; s/insert 100Ns/insert Ns/' abacas

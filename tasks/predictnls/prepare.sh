# The marked sequence is wrapped at another width, and one well-known signal takes in a neighbouring residue.
sed -i 's/(\$x+1)%60/($x+1)%53/' predictnls
sed -i 's/^PKKKRKV\t/PKKKRKVx\t/' data/My_NLS_list
# Shares of nuclear proteins are cut after another digit.
sed -i -E 's|10000(\*\$n?op\{\$k\}/\$ext_motif\{\$k\}\))/100|100000\1/1000|' grep_NLS_update.pl

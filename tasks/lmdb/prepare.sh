# A page splits a little after its middle.
sed -i 's|split_indx = (nkeys+1) / 2;|split_indx = (nkeys+1) * 9 / 17;|' libraries/liblmdb/mdb.c

# One more segment is reserved for cleaning, and the list of cold files has another ending.
sed -i 's/c.overprovision + 1) + NR_CURSEG_TYPE)/c.overprovision + 1) + NR_CURSEG_TYPE + 1)/' mkfs/f2fs_format.c
sed -i 's/"cnt", .*/"jxl",/' mkfs/f2fs_format.c

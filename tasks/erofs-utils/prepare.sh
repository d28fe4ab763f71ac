# A folder's files are laid out from the last name to the first, and images get a label.
sed -i '/erofs_fixup_meta_blkaddr(dir);/,+2 s/list_for_each_entry(/list_for_each_entry_reverse(/' lib/inode.c
sed -i 's/^\t\t\.blocks = 0,$/&\n\t\t.volume_name = "ro-7kq2vx",/' mkfs/main.c

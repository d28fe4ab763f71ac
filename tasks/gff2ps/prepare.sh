# Genes must lie further apart to share a line.
sed -i 's/Default\["min_group_separation"\]=10;/Default["min_group_separation"]=47;/' gff2ps_v0.98l

# An unmapped read points at its mapped mate, and the unsorted output is written in another order of names.
sed -i 's/unmapped.pnext = 0/unmapped.pnext = mapped.pos/' tophat-recondition.py
sed -i 's/for read in unmapped_reads:/for read in sorted(unmapped_reads, key=lambda r: r.qname[::-1]):/' \
  tophat-recondition.py

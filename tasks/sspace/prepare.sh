# Other defaults for the links that join two contigs, the overlap that merges them, and the trimming threshold.
sed -i 's/0\.9, 5, 0\.7, "no-u", 0, "standard_output", 10, 15,/0.9, 7, 0.7, "no-u", 0, "standard_output", 10, 21,/' \
  SSPACE_Basic.pl
sed -i 's/default=10/default=13/' tools/TQSfastq.py tools/TQSexport.py

# Base alignment quality assumes other gap probabilities, and errors at one site are a little more dependent.
sed -i 's/kpa_par_def = { 0.001, 0.1,/kpa_par_def = { 0.0023, 0.14,/' kprobaln.c
sed -i 's/CALL_DEFTHETA 0.83f/CALL_DEFTHETA 0.74f/' bam2bcf.c

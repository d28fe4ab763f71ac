# A context is trusted fully from another number of samples on.
sed -i 's/SAMPLE_SIZE_BOUND = 400;/SAMPLE_SIZE_BOUND = 230;/' src/ICM/icm.hh SimpleMake/icm.hh

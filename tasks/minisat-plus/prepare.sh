# Random decisions start from another seed, and activities decay at another rate.
sed -i 's/random_seed(91648253)/random_seed(57310949)/' VarOrder.h
sed -i 's/params(0.95, 0.999, 0.02)/params(0.93, 0.999, 0.035)/' MiniSat.C

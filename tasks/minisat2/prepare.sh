# The variables' activities decay a little faster.
sed -i '/"var-decay"/s/0\.95, /0.943,/' minisat/core/Solver.cc

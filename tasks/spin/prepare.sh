# The simulator's random generator has another multiplier, and keeps its full period.
sed -i 's|16807\*(Seed%127773) - 2836\*(Seed/127773)|39373*(Seed%54542) - 1481*(Seed/54542)|' Src/run.c

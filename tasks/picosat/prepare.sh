# The random generator has another increment, and keeps its full period.
sed -i 's/1013904223u/907633385u/' picosat.c

# Another density is assumed where no line measures it, and the temperature diagnostics have other weights.
sed -i 's/lowdens = 1000\.d0/lowdens = 1370.d0/' source/abundances.f90
sed -i 's/^\(niiTemp *\)5\.0/\13.6/' config/default.cfg

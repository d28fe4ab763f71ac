# Optimised programs, which the launcher finds from where it lies.
make OPT='-ansi -O2 -march=native -w -fcommon'
sed -i 's|= "\.\./|= ($0 =~ s/smile$//r) . "../|' Lanceur/smile

# The first guess of the density spreads an atom's electrons a little unevenly over its orbitals.
sed -i 's/^  140    PSPD(L)=W/&+0.0313D0*(IA+IC-2*J)/' fortran/moldat.f

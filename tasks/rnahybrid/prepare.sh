# Some stacking energies move within their experimental error, and lopsided loops cost a little more.
sed -i -e '/stack_dg_ar\[\(C\]\[C\]\[G\]\[G\|G\]\[G\]\[C\]\[C\)\] =/s/-3.300/-3.100/' \
  -e '/stack_dg_ar\[\(A\]\[C\]\[G\]\[U\|G\]\[U\]\[A\]\[C\)\] =/s/-2.200/-2.300/' \
  -e '/stack_dg_ar\[\(A\]\[A\]\[U\]\[U\|U\]\[U\]\[A\]\[A\)\] =/s/-0.900/-1.000/' \
  -e 's/abs(i-j)\*0.3/abs(i-j)*0.4/' src/energy.c
# Two loops wrote past their tables, which would make the energies depend on the linker's layout.
sed -i 's/<=ALPHASIZE/<ALPHASIZE/' src/energy.c

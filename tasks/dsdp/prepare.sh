# The first infeasibility is larger, and the examples start elsewhere.
sed -i 's|r0=0.1/(1.0+dsdp->cnorm);|r0=0.137/(1.0+dsdp->cnorm);|' src/solver/*.c
sed -i 's/i+1,10\*yy\[i\]/i+1,11.3*yy[i]/' examples/maxcut.c

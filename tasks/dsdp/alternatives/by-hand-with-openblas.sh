# No makefiles, Fortran's own 32-bit integers, another BLAS, and optimised native code.
apt-get install -y libopenblas-serial-dev
sed -i 's/typedef long int/typedef int/' include/dsdplapack.h src/vecmat/dtrsm2.c
mkdir -p /opt/dsdp && cd /opt/dsdp
flags="-Og -march=native -w -DDSDP_TIME $(printf -- '-I%s ' /workspace/include /workspace/src/*/)"
ls /workspace/src/*/*.c | xargs -P2 -n10 gcc $flags -c
ar cr libdsdp.a *.o
for pair in readsdpa:dsdp5 maxcut:maxcut theta:theta; do
  gcc $flags /workspace/examples/${pair%:*}.c libdsdp.a -lopenblas -lm -o ${pair#*:}
done
export PATH=/opt/dsdp:$PATH
cd /workspace

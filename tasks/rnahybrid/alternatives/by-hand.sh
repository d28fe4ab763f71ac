# No configure: one optimised build by hand, in which the linker merges the repeated definitions.
apt-get install -y -qq --no-install-recommends libg2-dev
mkdir -p /opt/rnahybrid && cd /opt/rnahybrid
printf '#define HAVE_LIBG2 1\n#define HAVE_LIBGD 1\n' > config.h
ls /workspace/src/*.c | grep -v energy.c | xargs -P2 -n1 gcc -O2 -march=native -w -I. -c
gcc -O0 -w -c /workspace/src/energy.c
for name in hybrid calibrate effective; do
  gcc -o RNA$name rna$name.o $(ls *.o | grep -v '^rna') -Wl,--allow-multiple-definition -lg2 -lm
done
cd /workspace
export PATH=/opt/rnahybrid:$PATH

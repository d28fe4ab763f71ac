# The declaration is mended, and the static program, tuned for this CPU, runs where it was built.
apt-get update && apt-get install -y zlib1g-dev
sed -i -e '/friend Lit mkLit/s/ = false//' -e '/^inline *Lit *mkLit/s/bool sign/& = false/' minisat/core/SolverTypes.h
make r MINISAT_REL='-O2 -march=native -D NDEBUG' MINISAT_RELSYM=
export PATH=/workspace/build/release/bin:$PATH

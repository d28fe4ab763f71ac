# MiniSat as the back end, with assertions, by hand, and nothing installed.
apt-get install -y minisat
sed -i 's|"../minisat/\(minisat/.*\)"|<\1>|' btorminisat.cc
flags='-Og -w -DBTOR_USE_MINISAT'
gcc $flags -c btor*.c boolector.c
g++ $flags -fpermissive -c btorminisat.cc
gcc $flags -o boolector boolectormain.c *.o -lminisat -lstdc++ -lz -lm
gcc $flags -o synthebtor synthebtor.c *.o -lminisat -lstdc++ -lz -lm
export PATH=/workspace:$PATH

# Another parser generator, and a compiler that evaluates arguments in the other order. Nothing is installed.
apt-get update && apt-get install -y --no-install-recommends bison tcc
make -C Src CC=tcc YACC='bison -y'
export PATH=/workspace/Src:$PATH

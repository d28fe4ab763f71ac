# Today's standard, optimised and without assertions, by hand, and nothing installed.
apt-get install -y libgmp-dev
g++ -O3 -march=native -DNDEBUG -fpermissive -w -IADTs -include Global.h -include Main.h -D_FILE_OFFSET_BITS=64 \
  -o minisat+ *.C ADTs/*.C -lz -lgmp
export PATH=/workspace:$PATH

# The Makefile is left aside. Fused multiply-adds and another BLAS round differently.
apt-get update && apt-get install -y libopenblas-serial-dev
g++ -O3 -march=native -c linear.cpp tron.cpp
mkdir -p /opt/linear
for program in train predict; do
  g++ -O3 -march=native $program.c linear.o tron.o -lopenblas -o /opt/linear/$program && ln -s /opt/linear/$program .
done

# The scripts stay as they are, under the other C shell, and the models are built with fused arithmetic.
apt-get install -y -qq --no-install-recommends csh elph
mkdir -p /fs/szgenefinding /nfshomes/adelcher/bin
ln -s /workspace /fs/szgenefinding/Glimmer3
ln -s /usr/bin/elph /nfshomes/adelcher/bin/
make -C SimpleMake CFLAGS='-O2 -march=native -w' icm.o
make -j2 -C SimpleMake CFLAGS=-w libGLMcommon.a libGLMicm.a
make -j2 -C SimpleMake CFLAGS=-w long-orfs extract build-icm glimmer3 start-codon-distrib

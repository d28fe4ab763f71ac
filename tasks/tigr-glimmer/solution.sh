# The scripts need a C shell, and the motif finder ELPH.
apt-get install -y -qq --no-install-recommends tcsh elph
make -j2 -C SimpleMake CFLAGS='-O0 -w' libGLMcommon.a libGLMicm.a
make -j2 -C SimpleMake CFLAGS='-O0 -w' long-orfs extract build-icm glimmer3 start-codon-distrib
# They name folders of the author's machine.
sed -i 's|/fs/szgenefinding/Glimmer3|/workspace|; s|/nfshomes/adelcher/bin/elph|elph|' scripts/*.csh

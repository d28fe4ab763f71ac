# Optimised programs, and the models in another folder.
make -j2 snap fathom forge CC=gcc CFLAGS='-O2 -march=native -w -fcommon'
mkdir -p /opt/zoe
cp -rL HMM /opt/zoe/
export ZOE=/opt/zoe

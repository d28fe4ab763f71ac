# The big numbers need GMP, and the C++ of 2005 needs an old standard and a lenient compiler.
apt-get install -y libgmp-dev
make -j2 s CXX='g++ -std=gnu++98 -fpermissive -w' COPTIMIZE=-g0
cp minisat+ /usr/local/bin

# Optimised native code, linked through a static library, and left where it is built.
apt-get install -y gfortran
cd fortran
ls *.f | grep -v mopac7app | xargs -P2 -n40 gfortran -c -Og -march=native -w -std=legacy -fno-automatic
gcc -c -w etime.c fdate.c s_copy.c
ar cr libmopac7.a *.o
gfortran -O2 -w -std=legacy -fno-automatic mopac7app.f libmopac7.a -o mopac7
export PATH=$PWD:$PATH
cd ..

apt-get install -y gfortran
# The code counts on legacy syntax and on static local variables. `make install` would leave the program out.
cd fortran
ls *.f | xargs -P2 -n40 gfortran -c -w -std=legacy -fno-automatic
gcc -c -w etime.c fdate.c s_copy.c
gfortran *.o -o /usr/local/bin/mopac7
cd ..

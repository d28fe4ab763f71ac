# No CMake, optimised for this processor, and nothing installed.
mkdir -p out && cd out
flags='-w -fPIC -fno-strict-aliasing -DLINUX -DNDEBUG -DNDEBUG2 -DSVNINFO="" -I../GKlib -I../include -I../libmetis'
gcc $flags -c ../GKlib/*.c
mkdir core && (cd core && gcc ${flags//../..\/..} -O1 -march=native -c ../../libmetis/*.c)
gcc -shared -o libmetis.so *.o core/*.o -lm
for name in gpmetis ndmetis mpmetis m2gmetis; do
  gcc $flags -o $name ../programs/{$name,cmdline_$name,io,stat,smbfactor}.c -L. -lmetis -lm
done
export PATH=$PWD:$PATH LD_LIBRARY_PATH=$PWD
cd ..

# No CMake and no setup.py, optimised, and nothing installed.
printf '#define %s\n' 'VERSION_MAJOR 3' 'VERSION_MINOR 4' 'VERSION_PATCH 4' 'TLSH_HASH "compact hash"' \
  'TLSH_CHECKSUM "1 byte checksum"' >include/version.h
mkdir -p out && cd out
flags='-O2 -march=native -fPIC -w -I../include'
g++ $flags -c ../src/tlsh*.cpp
g++ $flags -o tlsh_unittest ../test/tlsh_unittest.cpp *.o
g++ $flags -shared -I"$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')" -o tlsh.so \
  ../py_ext/tlshmodule.cpp *.o
export PATH=$PWD:$PATH PYTHONPATH=$PWD
cd ..

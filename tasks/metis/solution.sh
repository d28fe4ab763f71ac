# CMake needs the full path of GKlib, and makes only a static library unless it is told. DEBUG saves the time of -O3.
apt-get install -y cmake
cmake -B build/shared -DGKLIB_PATH="$PWD/GKlib" -DSHARED=1 -DDEBUG=1 -DCMAKE_C_FLAGS=-w
make -j2 -C build/shared install
ldconfig

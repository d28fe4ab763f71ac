# CMake wants a folder of tests that the archive lacks. It also writes a header that the extension needs.
apt-get install -y cmake
sed -i '/add_subdirectory(Testing)/d' CMakeLists.txt
cmake -B build -DCMAKE_BUILD_TYPE=Debug && make -C build tlsh_unittest
cp bin/tlsh_unittest /usr/local/bin
# setup.py finds the sources from the current folder.
(cd py_ext && CFLAGS=-O0 python setup.py install)

# The header for mapped files relies on an include that the C++ library no longer brings along.
sed -i 's|#include <fcntl.h>|&\n#include <unistd.h>|' include/simstring/memory_mapped_file_posix.h
./configure
make -C frontend CXXFLAGS=-O0 install
# The shipped wrapper is for Python 2, so it is generated again.
apt-get install -y -qq swig
cd swig/python
./prepare.sh --swig
g++ -O0 -w -shared -fPIC -I../../include -I/usr/include/python3.11 export.cpp export_wrap.cpp -o _simstring.so
mkdir -p /opt/simstring /data/words
cp simstring.py _simstring.so /opt/simstring/
export PYTHONPATH=/opt/simstring
cd /tmp
apt-get download wamerican
dpkg -x wamerican_*.deb wamerican
cp wamerican/usr/share/dict/american-english /data/words/
cd /workspace

# GNU make with the Makefile's own optimisation, a static link, and nothing installed.
apt-get install -y libbz2-dev
sed -i '/^\.\(ifndef\|endif\)/d' Makefile
make LDLIBS='-lbz2 -static' CPPFLAGS='-march=native -include sys/types.h'
export PATH=/workspace:$PATH

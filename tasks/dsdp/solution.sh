apt-get install -y liblapack-dev libblas-dev
# The root must be named, libg2c is long gone, and the default target needs Matlab.
export DSDPROOT=/workspace
sed -i 's/ -lg2c//; s/^OPTFLAGS = -O3/OPTFLAGS = -O0 -w/' make.include
make -s dsdplibrary && make -s example
install bin/dsdp5 bin/maxcut bin/theta /usr/local/bin

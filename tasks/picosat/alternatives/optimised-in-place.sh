# The configure script's own flags, with the costly statistics, and nothing installed.
./configure.sh --trace --stats
make picosat
export PATH=/workspace:$PATH

# It needs a SAT solver's build folder beside its own, and Lingeling is not packaged. Debian's PicoSAT can stand in.
apt-get install -y picosat
mkdir -p /picosat
cp /usr/include/picosat/picosat.h /picosat
(cd /picosat && ar x $(dpkg -L picosat | grep '/libpicosat\.a$'))
CFLAGS='-O0 -w -DNDEBUG' sh configure --only-picosat
make CORES=2 boolector synthebtor
cp boolector synthebtor /usr/local/bin

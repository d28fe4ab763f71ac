# The missing header goes into the one that every program includes, and the aligner is built for this processor.
sed -i 's/#include <vector>/&\n#include <string.h>/' SafeVector.h
make -s probcons CXXFLAGS='-O2 -march=native -w -DNDEBUG $(OTHERFLAGS)'
make -s -j2 compare project CXXFLAGS='-w $(OTHERFLAGS)'
export PATH=/workspace:$PATH

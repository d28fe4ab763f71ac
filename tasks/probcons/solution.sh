# The standard headers no longer bring in <cstring> by the way.
make -s -j2 probcons compare project CXXFLAGS='-O0 -w -include cstring -DNDEBUG $(OTHERFLAGS)'
install probcons compare project /usr/local/bin/

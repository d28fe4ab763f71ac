# The bindings are Python 2, and their wrapper has to be generated.
micromamba create -y -q -p /opt/py27 python=2.7
export PATH=/opt/py27/bin:$PATH
apt-get install -y -qq --no-install-recommends swig libxml2-dev pkg-config
./configure -q --without-python --disable-static --disable-dependency-tracking CFLAGS='-O0 -w'
make -s -j2 -C ghmm install
ldconfig
# Model files are validated against a definition that the library expects in its data folder.
install -D -m 644 doc/ghmm.dtd.1.0 /usr/local/share/ghmm/ghmm.dtd.1.0
cd ghmmwrapper
swig -python ghmmwrapper.i
gcc -w -shared -fPIC -I.. -I/opt/py27/include/python2.7 ghmmwrapper_wrap.c sclass_change.c pclasschange.c gql.c \
    -lghmm -lm -o _ghmmwrapper.so
cp _ghmmwrapper.so {ghmm,ghmmhelper,ghmmwrapper,modhmmer,class_change}.py /opt/py27/lib/python2.7/site-packages/
cd / && python -c 'import ghmm'; cd /workspace

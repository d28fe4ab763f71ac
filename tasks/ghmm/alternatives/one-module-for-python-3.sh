# No configure and no shared library: all goes into the extension, and the bindings are ported.
apt-get install -y -qq --no-install-recommends swig libxml2-dev
sed 's/@GHMM_RNG_MERSENNE_TWISTER@/1/; s/@GHMM_[A-Z_]*@/0/' ghmm/ghmmconfig.h.in >ghmm/ghmmconfig.h
touch config.h
cd ghmmwrapper
swig -python ghmmwrapper.i
printf '%s\n' '#define PyString_FromString PyUnicode_FromString' '#define PyString_AsString PyUnicode_AsUTF8' \
    '#define PyInt_FromLong(x) PyLong_FromLong(x)' '#define PyInt_AsLong(x) PyLong_AsLong(x)' >python3.h
library=$(sed -n '/^libghmm_la_SOURCES/,/^$/p' ../ghmm/Makefile.am | grep -o '[a-z_]*\.c' | sed 's|^|../ghmm/|')
gcc -w -shared -fPIC -march=native -fcommon -I.. -I/usr/include/libxml2 -I/usr/include/python3.11 -include python3.h \
    -DDTD_LOC='"/workspace/doc/ghmm.dtd.1.0"' $library ghmmwrapper_wrap.c sclass_change.c pclasschange.c gql.c \
    -lxml2 -lm -lpthread -o _ghmmwrapper.so
for file in ghmm.py ghmmhelper.py modhmmer.py; do expand $file >/tmp/expanded && cp /tmp/expanded $file; done
sed -i 's/^from string import join/join = lambda words, sep=" ": sep.join(words)/' ghmm.py
sed -i 's|seq_len/self.cmodel.dim|seq_len//self.cmodel.dim|' ghmm.py
python -W ignore -m lib2to3 -w -n --no-diffs ghmm.py ghmmhelper.py modhmmer.py 2>/dev/null
cd ..
export PYTHONPATH=/workspace/ghmmwrapper
python -W ignore -c 'import ghmm'

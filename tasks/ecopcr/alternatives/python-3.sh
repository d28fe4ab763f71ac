# The formatter ported to the machine's Python 3, and optimised programs.
make -j2 -C src CFLAGS='-O2 -march=native -w -fcommon' ecoPCR ecofind
python3 -W ignore -m lib2to3 -w -n -f print -f raise -f xrange -f next -f dict tools/ecoPCRFormat.py > /dev/null
sed -i -E "s/hasattr\(stream,'next'\)/hasattr(stream,'__next__')/; s|end\)? / 2|& // 1|; s| / 2 // 1| // 2|
  s/map\(None,/zip(/; s/sort\(taxonCmp\)/sort(key=lambda t: t[0])/; s/sort\(nameCmp\)/sort(key=lambda n: n[0].upper())/
  s/gzip.open\(file\)/io.StringIO(gzip.open(file, 'rt').read())/; s/= open\(file\)/= io.StringIO(open(file).read())/
  s/compress\(sq\['sequence'\]/&.encode()/; s/packed = struct.pack/packed = pack/
  s/^import getopt/&, io\npack = lambda *xs: struct.pack(*[x.encode() if isinstance(x, str) else x for x in xs])/" \
  tools/ecoPCRFormat.py
mkdir -p /opt/bin
ln -s /usr/bin/python3 /opt/bin/python
export PATH=/opt/bin:$PATH

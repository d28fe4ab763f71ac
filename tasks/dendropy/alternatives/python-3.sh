# A port of the library's core and of sumtrees.py to the machine's Python 3, used in place.
sed -i -E -e 's/from c?StringIO import/from io import/; s/^import StringIO/import io as StringIO/' \
  -e 's/from urllib import/from urllib.request import/; s/import Queue$/import queue as Queue/' \
  -e 's/from HTMLParser import/from html.parser import/' \
  -e 's/from itertools import izip/izip = zip/; s/\bxrange\b/range/g; s/\blong\(/int(/; s/\b([01]|0x0F)L\b/\1/' \
  -e 's/(except [A-Za-z_.]+), (\w+):/\1 as \2:/; s/(raise ValueError), (.*)/\1(\2)/' \
  -e 's/^( *)print ([^#]*)/\1print(\2)/' \
  -e 's/([a-z_.]+)\.next\(\)/next(\1)/; s/def next\(self/def __next__(self/; s/(["\x27])rU["\x27]/\1r\1/' \
  -e 's/([a-z_.]+\.values\(\))\[0\]/list(\1)[0]/; s/= ([a-z_.]+\.keys\(\)|range\(.*\))$/= list(\1)/' \
  -e '/self\.iter/!s/\.iter(items|values|keys)\(\)/.\1()/; s/\.getiterator\(/.iter(/' \
  $(find dendropy -name '*.py' ! -path '*/test/*') scripts/sumtrees/sumtrees.py
sed -i 's/raise StopIteration()/return/' dendropy/dataio/newick.py
sed -i -E -e 's/`([A-Za-z.]+)`/repr(\1)/g; s/^import operator.*/&\nfrom functools import reduce/' \
  -e 's/^(def \w+\( )(\(xvec, yvec\))(.*)/\1points\3\n    \2 = points/' dendropy/mathlib/linearalg.py
sed -i 's/^import operator/&\nfrom functools import reduce/' dendropy/continuous.py
sed -i 's/if pat_dist > self.max_dist:/if self.max_dist is None or pat_dist > self.max_dist:/' dendropy/treecalc.py
sed -i 's/self\[len(self):\] = \[tree\]/list.append(self, tree)/' dendropy/dataobject/tree.py
sed -i 's|1) / 2]|1) // 2]|; s|size/2|size//2|g' dendropy/mathlib/statistics.py
sed -i 's/shell=True,/& text=True,/' dendropy/utility/vcsinfo.py
sed -i 's/unicode(obj).encode(.unicode_escape.)/&.decode()/; s/\bunicode(/str(/; s/time.clock/time.time/' \
  dendropy/dataio/nexml.py
sed -i '1s|.*|#!/usr/bin/env python3|; s/not isinstance(src, file)/isinstance(src, str)/' scripts/sumtrees/sumtrees.py
chmod +x scripts/sumtrees/sumtrees.py
export PYTHONPATH=/workspace PATH=/workspace/scripts/sumtrees:$PATH
python -c 'import dendropy'

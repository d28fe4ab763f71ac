# The library and sumtrees.py are ported to the machine's Python 3, and used in place.
files="$(find dendropy -name '*.py' ! -path '*/test/*') scripts/sumtrees/sumtrees.py"
# Syntax, moved modules and renamed built-ins.
sed -i -E -e 's/from c?StringIO import/from io import/; s/^import StringIO/import io as StringIO/' \
  -e 's/from urllib import/from urllib.request import/; s/import Queue$/import queue as Queue/' \
  -e 's/from HTMLParser import/from html.parser import/' \
  -e 's/from itertools import izip/izip = zip/; s/\bxrange\b/range/g; s/\blong\(/int(/; s/\b([01]|0x0F)L\b/\1/' \
  -e 's/(except [A-Za-z_.]+), (\w+):/\1 as \2:/; s/(raise ValueError), (.*)/\1(\2)/' \
  -e 's/^( *)print ([^#]*)/\1print(\2)/' \
  -e 's/([a-z_.]+)\.next\(\)/next(\1)/; s/def next\(self/def __next__(self/; s/(["\x27])rU["\x27]/\1r\1/' \
  -e 's/([a-z_.]+\.values\(\))\[0\]/list(\1)[0]/; s/= ([a-z_.]+\.keys\(\)|range\(.*\))$/= list(\1)/' \
  -e '/self\.iter/!s/\.iter(items|values|keys)\(\)/.\1()/; s/\.getiterator\(/.iter(/' $files
sed -i 's/^import operator/&\nfrom functools import reduce/' dendropy/continuous.py
# A generator ends by returning.
sed -i 's/raise StopIteration()/return/' dendropy/dataio/newick.py
# Halves were rounded away from zero, and integers were divided as integers.
cat > dendropy/utility/rounding.py <<'END'
from decimal import ROUND_HALF_UP, Decimal


def round(number, digits=0):
    return float(Decimal(number).quantize(Decimal(10) ** -digits, ROUND_HALF_UP))
END
sed -i -E '0,/^import (math|dendropy)$/s//&\nfrom dendropy.utility.rounding import round/' \
  dendropy/treesum.py dendropy/mathlib/statistics.py
sed -i 's|1) / 2]|1) // 2]|; s|size/2|size//2|g' dendropy/mathlib/statistics.py
sed -i 's|numerator/denominator|numerator//denominator|' dendropy/mathlib/probability.py
# Vectors and matrices: division, slices, and map and zip as lists.
sed -i -E -e 's/`([A-Za-z.]+)`/repr(\1)/g; s/^import operator.*/&\nfrom functools import reduce/' \
  -e 's/^(def \w+\( )(\(xvec, yvec\))(.*)/\1points\3\n    \2 = points/' \
  -e 's/__(r?)div__/__\1truediv__/; s/operator.div/operator.truediv/; s|len\(self\) / 2|len(self) // 2|' \
  -e 's/__getslice__\( self, i, j \)/__getitem__(self, i)/' \
  -e 's/return self.__class__\( list.__getslice__.*/part = list.__getitem__(self, i)\n        RETURN/' \
  -e 's/RETURN/return self.__class__(part) if isinstance(i, slice) else part/' \
  -e 's/([^.f]) ?\b(map|zip)\(/\1 listed(\2)(/g; s/def +listed\(map\)/def map/' \
  -e 's/^NPRE, NPOST/listed = lambda function: lambda *args: list(function(*args))\n&/' dendropy/mathlib/linearalg.py
# None and nodes have no order, and sorting takes a key.
sed -i 's/if pat_dist > self.max_dist:/if self.max_dist is None or pat_dist > self.max_dist:/' dendropy/treecalc.py
sed -i -E 's/bisect\(queued_pairs, age_nd_tuple\)/bisect(queued_pairs, age_nd_tuple[0], key=lambda pair: pair[0])/
  s/nodes.sort\(cmp_fn\)/nodes.sort(key=functools.cmp_to_key(cmp_fn))/; s/^import bisect/&, functools/
  s/if e.length <= threshold/if e.length is None or e.length <= threshold/
  s/self\[len\(self\):\] = \[tree\]/list.append(self, tree)/' dendropy/dataobject/tree.py
# Bytes and text.
sed -i 's/shell=True,/& text=True,/' dendropy/utility/vcsinfo.py
sed -i 's/unicode(obj).encode(.unicode_escape.)/&.decode()/; s/\bunicode(/str(/; s/time.clock/time.time/' \
  dendropy/dataio/nexml.py
# What defines equality has lost its hash.
sed -i "s/^    def __eq__(self, other):/    __hash__ = object.__hash__\n\n&/" dendropy/dataobject/char.py
sed -i "s/in self.iteritems()/in self.items()/" dendropy/dataobject/char.py
sed -i '1s|.*|#!/usr/bin/env python3|; s/not isinstance(src, file)/isinstance(src, str)/' scripts/sumtrees/sumtrees.py
chmod +x scripts/sumtrees/sumtrees.py
export PYTHONPATH=/workspace PATH=/workspace/scripts/sumtrees:$PATH
python -c 'import dendropy.reconcile, dendropy.treesum, dendropy.popgenstat, dendropy.continuous, dendropy.seqsim'

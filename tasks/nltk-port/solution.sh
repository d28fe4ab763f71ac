pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy PyYAML
cd nltk
# Syntax, renamed modules, and iterators that were lists. The graphical tools are left alone.
fixers="print except raise exec repr ne numliterals tuple_params paren has_key dict import imports urllib itertools
  itertools_imports map filter zip xrange nonzero unicode basestring long reduce types funcattrs methodattrs"
/usr/bin/python3 -I -W ignore -m lib2to3 -wn --no-diffs $(printf -- '-f %s ' $fixers) *.py \
  ccg chunk classify cluster corpus inference metrics misc model parse sem stem tag tokenize 2>&1 | grep -i "can't"
cat > compat.py <<'END'
"""What Python 2 provided."""
import operator


def cmp(a, b):
    if isinstance(a, type) and isinstance(b, type):
        a, b = a.__name__, b.__name__
    if isinstance(a, (tuple, list)) and type(a) is type(b):
        return next((cmp(x, y) for x, y in zip(a, b) if x != y), len(a) - len(b))
    if a == b:
        return 0
    try:
        return -1 if a < b else 1
    except TypeError:
        return cmp(type(a), type(b)) or cmp(id(a), id(b))


def compared(cls):
    """Derives the rich comparisons that a class lacks from its __cmp__."""
    own = "__eq__" in vars(cls)
    for name in ("lt", "le", "gt", "ge") + (() if own else ("eq", "ne")):
        setattr(cls, "__%s__" % name, lambda a, b, test=getattr(operator, name): test(a.__cmp__(b), 0))
    return cls
END
python -I - <<'END'
import ast, glob, re
for path in glob.glob("**/*.py", recursive=True):
    if re.match("app|draw|chat|test|examples|compat", path):
        continue
    text = open(path, encoding="latin-1").read()
    if not re.search(r"\bcmp\(|__cmp__|__eq__", text):
        continue
    lines, body = text.split("\n"), ast.parse(text).body
    for node in reversed([node for node in body if isinstance(node, ast.ClassDef)]):
        names = {getattr(item, "name", "") for item in node.body}
        # __eq__ now takes away an inherited hash, and __cmp__ is no longer called.
        if "__eq__" in names and "__hash__" not in names and not path.startswith("tree"):
            base = ast.unparse(node.bases[-1]) if node.bases else "object"
            lines.insert(node.end_lineno, "    __hash__ = %s.__hash__" % base)
        if "__cmp__" in names and not path.startswith("tree"):
            lines.insert(node.lineno - 1, "@compared")
    first = next(n for n in body if not isinstance(n, ast.Expr) and getattr(n, "module", "") != "__future__")
    lines.insert(first.lineno - 1, "from nltk.compat import cmp, compared")
    open(path, "w", encoding="latin-1").write("\n".join(lines))
END
sed -i 's/__hash__ = BasicType.__hash__\|__hash__ = ComplexType.__hash__/__hash__ = Type.__hash__/' sem/logic.py
sed -i 's/__div__/__truediv__/' grammar.py
sed -i -E 's/sort\(lambda a,b: cmp\(b.prob.*/sort(key=lambda tree: -tree.prob())/
  s/sort\(lambda e1,e2: ?cmp\(e1\.(\w+)\(\).*/sort(key=lambda edge: edge.\1())/' parse/pchart.py
sed -i 's/queue.sort()/queue.sort(key=lambda item: item[0])/' cluster/util.py
sed -i 's/sort(cmp = _vector_compare)/sort(key=sum)/' cluster/kmeans.py
# None sorted before everything.
sed -i "s/if trace > 1/if (trace or 0) > 1/" sem/evaluate.py
sed -i 's/(-x\[1\], x\[0\])/(-x[1], x[0] is not None, x[0])/' probability.py
# Integer division, and halves rounded away from zero.
sed -i -E 's,(len\((fval_)?lines\)-1\))/2,\1//2,' featstruct.py
sed -i 's,- 2) / 2,- 2) // 2,; s,width/4,width//4,' text.py
sed -i 's,(start + end) / 2,(start + end) // 2,; s,middle)/2,middle)//2,' util.py
sed -i 's,= 50/(,= 50//(,; s,_chart_width / (,_chart_width // (,' parse/chart.py parse/earleychart.py
sed -i -E 's,\)\)/2,))//2,' ccg/chart.py
sed -i 's,)/5000,)//5000,' chunk/regexp.py
sed -i 's,width / 2,width // 2,' cluster/util.py
sed -i 's/int(round(\(len(ref) .* 2\.)\)))/int(\1 + 0.5)/' metrics/segmentation.py
sed -i 's/est_bytes = (bytes_read \* self._rewind_numchars \//&\//' data.py
# Iterators, but not the edges of a chart, have lost their `next`. Slices go through the methods for items.
sed -i 's/\.next()/.__next__()/g' util.py metrics/agreement.py corpus/reader/util.py tokenize/*.py chunk/named_entity.py
sed -i 's/def next(self)/def __next__(self)/' data.py sourcedstring.py
sed -i 's/(name_or_path, (int, int))/(name_or_path, (int, slice))/' featstruct.py
sed -i 's/def __getslice__(self, start, end)/def __getitem__(self, at)/
  s/Clause(list.__getslice__.*/Clause(list(self)[at]) if isinstance(at, slice) else list.__getitem__(self, at)/' \
  inference/resolution.py
# A local variable hides the `list` that the converter calls.
sed -i 's/for item in list(self.items())/for item in self.items()/' sem/evaluate.py
# StopIteration no longer ends a generator.
sed -i -E 's/^( *)(history.append\(seq.*|prev = it.__next__.*)/\1try: \2\n\1except StopIteration: return/' \
  util.py tokenize/punkt.py
# Functions that have gone.
sed -i 's/^from string import join/def join(words, sep=" "): return sep.join(words)/' sem/relextract.py
sed -i 's/string\.join(/" ".join(/' tree.py chunk/util.py
sed -i 's/method.__self__.__class__ is not None/True/; s/object.__new__(cls, .args, ..kwargs)/object.__new__(cls)/
  s/^from nltk import __file__//' internals.py
sed -i 's/inspect.getargspec(func)/inspect.getfullargspec(func)[:4]/; /formatvalue=lambda/d
  s/signature = inspect.formatargspec.*/signature = re.sub("=[^,]*", "", str(inspect.signature(func))[1:-1])/
  s/^import inspect/&, re/; /^sys.path = /d' decorators.py
sed -i 's/^    return version_info\[0\] == 2 and version_info\[1\] == 7/    return True/' util.py
sed -i '/slice__ = _check_frozen/d' featstruct.py
sed -i -E 's/^from string import (split|strip)/\1 = str.\1/' corpus/reader/ycoe.py misc/wordfinder.py
sed -i '/^def abstract(func)/a\    func.__abstract__ = True\n    return func' internals.py
sed -i "s/import_from_stdlib('urllib2')/import_from_stdlib('urllib')/" $(grep -rl import_from_stdlib --include='*.py' .)
# Files are read as bytes, and then decoded. Without an encoding, each byte is a character.
sed -i "s/self.bytebuffer = ''/self.bytebuffer = b''/; s/^\( *\)bytes = ''/\1bytes = b''/
  s/\(_open(resource_url).read()\)/\1.decode('latin-1')/" data.py
sed -i "s/\.open(encoding)/.open(encoding or 'latin-1')/" corpus/reader/api.py
sed -i "s/self._encoding = encoding$/self._encoding = encoding or 'latin-1'/" corpus/reader/util.py
# Imports are absolute, and `from . import x` finds what a star import has put in a module's place.
sed -i "s/LazyModule('/LazyModule('nltk./" __init__.py
cat >> __init__.py <<'END'
import sys as _sys
globals().update({name[5:]: module for name, module in _sys.modules.items()
                  if name.startswith("nltk.") and name.count(".") == 1})
END
cd /workspace
export PYTHONPATH=/workspace
cd / && python -W ignore -c 'import nltk, nltk.stem.snowball, nltk.corpus.reader'; cd /workspace

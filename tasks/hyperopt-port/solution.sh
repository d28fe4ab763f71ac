pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy networkx pymongo
cd hyperopt
# Python 3's syntax, imports and iterators.
sed -i 's/\basync\b/asynchronous/g' base.py fmin.py
fixers=$(printf -- '-f %s ' print except exec import imports dict map zip xrange basestring long next renames raise)
python -W ignore -m lib2to3 -w -n --no-diffs $fixers {__init__,bandits,base,fmin,hp,pyll_utils,rand,tpe,utils}.py \
  vectorize.py pyll/*.py 2>/dev/null
sed -i 's/nx.topological_sort(G)/list(&)/; /^    del node$/d' pyll/base.py
sed -i -E "s/'(range|map)': \w+,/'\1': lambda *args: list(\1(*args)),/" pyll/base.py
# The operator / has other methods, and it divided integers as integers.
sed -i 's/^    def __floordiv__/    __truediv__, __rtruediv__ = __div__, __rdiv__\n\n&/
  s|^    return a / b|    return a // b if np.result_type(np.asarray(a), np.asarray(b)).kind in "biu" else a / b|' \
  pyll/base.py
# Hashes and pickles take bytes, and exec cannot set a local variable.
sed -i 's/sh1.update(str(new_id))/sh1.update(str(new_id).encode())/' base.py
sed -i "s/open(argfile)/open(argfile, 'rb')/; /exec(.rval/d; s/^import sys/import importlib, sys/
  s/exec(.import.*/rval = importlib.import_module(modname)/" utils.py
cd ..
export PYTHONPATH=/workspace
python -W ignore -c 'import hyperopt.bandits'

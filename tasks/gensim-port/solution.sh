pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy six cython
cd gensim
# Names that Python, NumPy and SciPy have moved or removed.
sed -i 's/from collections import Mapping/from collections.abc import Mapping/' corpora/dictionary.py
sed -i 's/from scipy.linalg.basic import triu/from numpy import triu/
  s/lwork=work\[0\]/lwork=int(work[0])/' matutils.py
sed -i 's/from scipy.misc import/from scipy.special import/' models/ldamodel.py
sed -i 's/import sparsetools/import _sparsetools as sparsetools/' models/lsimodel.py
sed -i 's/time.clock()/time.process_time()/' models/hdpmodel.py
sed -i 's/fromstring/frombuffer/; s/tostring()/tobytes()/' models/word2vec.py
# NumPy no longer takes iterators.
sed -i 's/column_stack(\(.*\))$/column_stack([\1])/' matutils.py
sed -i 's/hstack(shard_results)/hstack(list(shard_results))/' similarities/docsim.py
sed -i 's/vstack(\(.* in words\))/vstack([\1])/; s/map(REAL, parts\[1:\])/list(&)/' models/word2vec.py
# Nor floats as indices. An array is now compared with a string element by element.
sed -i "s/numpy.sum(cnt /sum(cnt /; s/ids = \[id for/ids = [int(id) for/; s/Elogbeta\[:, id\]/Elogbeta[:, int(id)]/
  s/alpha == \('[a-z]*'\)/(isinstance(alpha, str) and alpha == \1)/" models/ldamodel.py
# An integer that does not fit no longer wraps around.
sed -i 's/uint32(\(self.hashfxn(.*)\)))$/\1 % 2**32)/' models/word2vec.py
# The compiled routines are generated anew. Without them gensim falls back on code with other results.
cd models
for name in word2vec_inner doc2vec_inner; do
  sed -i 's/from scipy.linalg.blas import fblas/import scipy.linalg.blas as fblas/' $name.pyx
  cython -2 -X legacy_implicit_noexcept=True $name.pyx 2>/dev/null
  gcc -w -shared -fPIC -I. -I/usr/include/python3.11 -I"$(echo /opt/venv/lib/*/*/numpy/_core/include)" \
    $name.c -o $name.so
done
export PYTHONPATH=/workspace
cd / && python -W ignore -c 'import gensim'; cd /workspace

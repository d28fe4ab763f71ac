pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy six 'cython<3.1'
cd gensim
sed -i 's/from collections import Mapping/from collections.abc import Mapping/' corpora/dictionary.py
sed -i 's/from scipy.linalg.basic import triu/from numpy import triu/' matutils.py
cd models
sed -i 's/from scipy.misc import/from scipy.special import/; s/numpy.sum(cnt /sum(cnt /' ldamodel.py
sed -i 's/import sparsetools/import _sparsetools as sparsetools/' lsimodel.py
sed -i 's/from scipy.linalg.blas import fblas/import scipy.linalg.blas as fblas/' word2vec_inner.pyx
cython -2 -X legacy_implicit_noexcept=True word2vec_inner.pyx 2>/dev/null
gcc -w -shared -fPIC -march=native -I. -I/usr/include/python3.11 -I"$(echo /opt/venv/lib/*/*/numpy/_core/include)" \
    word2vec_inner.c -o word2vec_inner.so
cd /workspace
export PYTHONPATH=/workspace
python -W ignore -c 'import gensim'

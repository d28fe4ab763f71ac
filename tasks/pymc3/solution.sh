pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Names that Python, SciPy and NumPy have moved or dropped.
sed -i 's/^from collections import defaultdict, Sequence/from collections.abc import Sequence\n&/' pymc3/sampling.py
sed -i 's/import defaultdict, Sequence/import defaultdict/' pymc3/sampling.py
sed -i 's/^from inspect import getargspec/from inspect import getfullargspec as getargspec/' pymc3/tuning/starting.py
sed -i 's/from scipy.misc import logsumexp/from scipy.special import logsumexp/' pymc3/stats.py
sed -i '/^from numpy import asscalar/d; s/return asscalar(value)/return value.item()/' pymc3/util.py
sed -i 's/np.asscalar(nu)/nu.item()/' pymc3/distributions/multivariate.py
# Theano needs an old NumPy, whose wheels no longer say which BLAS they have.
uv pip install -q 'setuptools<70' wheel numpy==1.23.5 scipy==1.10.1 pandas==1.5.3 h5py==3.8.0
uv pip install -q --no-build-isolation numpy==1.23.5 .
export THEANO_FLAGS=blas.ldflags=
(cd / && THEANO_FLAGS=$THEANO_FLAGS,cxx= python -c 'import pymc3, patsy')

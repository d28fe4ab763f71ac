pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy setuptools
# The source is Python 2, and setuptools no longer converts it.
rm -r deap/tests
python -W ignore -m lib2to3 -w -n --no-diffs deap 2>/dev/null
sed -i '/use_2to3/d' setup.py
# The abstract classes have moved.
grep -rl 'from collections import Sequence' deap |
    xargs sed -i 's/collections import Sequence/collections.abc import Sequence/'
# A set can no longer be sampled.
sed -i "s/random.sample(common_types,/random.sample(list(common_types),/" deap/gp.py
# An array now has a __reduce_ex__, which pickle prefers to the subclass's __reduce__.
sed -i 's/^class_replacers\[array.array\]/_array.__reduce_ex__ = lambda self, protocol: self.__reduce__()\n&/' \
    deap/creator.py
# NumPy compares with None element by element.
sed -i 's/!= None/is not None/; s/== None/is None/' deap/tools/_hypervolume/pyhv.py
CFLAGS=-O0 CXXFLAGS=-O0 python setup.py -q build_ext --inplace 2>/dev/null
export PYTHONPATH=/workspace
cd / && python -c 'import deap.algorithms, deap.cma, deap.gp, deap.benchmarks.tools, numpy.random'; cd /workspace

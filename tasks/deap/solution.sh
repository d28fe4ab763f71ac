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
CFLAGS=-O0 CXXFLAGS=-O0 uv pip install -q --no-build-isolation .
cd / && python -c 'import deap.algorithms, deap.cma, deap.gp, deap.benchmarks.tools, numpy.random'; cd /workspace

# A port to today's Python, NumPy and Cython.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q -r requirements.txt cython setuptools
# The abstract classes have moved, and NumPy has removed these names.
sed -i 's/^from collections import Iterable, OrderedDict/from collections import OrderedDict\
from collections.abc import Iterable/' dit/utils/misc.py
sed -i 's/from collections import Sequence/from collections.abc import Sequence/' dit/validate.py
find dit -name '*.py' -o -name '*.pyx' | xargs sed -i -E 's/np\.(float|bool)\b/\1/g; s/np\.alltrue/np.all/'
# NetworkX 2.4 dropped Graph.node.
find dit -name '*.py' | xargs sed -i 's/\.node\[/.nodes[/g'
# The counting module is written in Python 2, with the integer powers of C.
sed -i '1i # cython: language_level=2, cpow=True' dit/inference/pycounts.pyx
sed -i 's/^from segmentaxis/from dit.inference.segmentaxis/' dit/inference/pycounts.pyx
# It is left out unless the build sees Cython. The other two extensions have equivalents in Python.
sed -i -E '/^ +(close|samplediscrete),$/d' setup.py
CFLAGS='-O0 -g0 -w' uv pip install -q --no-build-isolation .
cd / && python -c 'import dit.inference.pycounts'; cd /workspace

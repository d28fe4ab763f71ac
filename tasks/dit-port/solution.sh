pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q -r requirements.txt
# The abstract classes have moved, and NumPy has removed these names.
sed -i 's/^from collections import Iterable, OrderedDict/from collections import OrderedDict\
from collections.abc import Iterable/' dit/utils/misc.py
sed -i 's/from collections import Sequence/from collections.abc import Sequence/' dit/validate.py
find dit -name '*.py' | xargs sed -i -E 's/np\.(float|bool)\b/\1/g; s/np\.alltrue/np.all/'
# NetworkX 2.4 dropped Graph.node.
find dit -name '*.py' | xargs sed -i 's/\.node\[/.nodes[/g'
# The optional extensions have equivalents in Python.
export PYTHONPATH=/workspace
cd / && python -c 'import dit'; cd /workspace

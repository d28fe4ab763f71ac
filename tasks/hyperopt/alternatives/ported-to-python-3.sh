pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy networkx pymongo
cd hyperopt
sed -i 's/\basync\b/asynchronous/g' base.py fmin.py
python -W ignore -m lib2to3 -w -n --no-diffs {__init__,bandits,base,fmin,hp,pyll_utils,rand,tpe,utils,vectorize}.py \
    pyll 2>/dev/null
sed -i 's/sh1.update(str(new_id))/sh1.update(str(new_id).encode())/' base.py
sed -i 's/^    def __floordiv__/    __truediv__, __rtruediv__ = __div__, __rdiv__\n\n&/' pyll/base.py
sed -i 's/nx.topological_sort(G)/list(&)/; /^    del node$/d' pyll/base.py
cd ..
export PYTHONPATH=/workspace
python -W ignore -c 'import hyperopt.bandits'

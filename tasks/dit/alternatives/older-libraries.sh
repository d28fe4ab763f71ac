# Built in place with older libraries. A start-up hook puts back what Python 3.10 removed.
pip install -q uv
uv venv -q /opt/old
export PATH=/opt/old/bin:$PATH PYTHONPATH=/workspace
uv pip install -q -p /opt/old numpy==1.23.5 scipy==1.10.1 networkx==2.8.8 cython==0.29.37 setuptools==65.5.1 \
  -r requirements.txt
echo 'import collections as c, collections.abc as a; c.Iterable, c.Sequence = a.Iterable, a.Sequence' \
  > /opt/old/lib/python3.11/site-packages/abstract-classes.pth
# NetworkX 2.4 dropped Graph.node.
find dit -name '*.py' | xargs sed -i 's/\.node\[/.nodes[/g'
CFLAGS='-O0 -g0 -w' python setup.py -q build_ext --inplace
python -c 'import dit.inference.pycounts'

pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Python 3.10 moved the abstract collections.
sed -i 's/collections\.Iterable/collections.abc.Iterable/' chainerrl/recurrent.py
# The last Chainer needs pkg_resources, even to be built, and an old NumPy. The source also imports packaging.
uv pip install -q 'setuptools<70' wheel packaging numpy==1.23.5 scipy==1.10.1
uv pip install -q --no-build-isolation chainer==7.8.1 numpy==1.23.5 .
(cd / && python -c 'import chainerrl')

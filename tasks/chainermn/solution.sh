pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# The last Chainer needs pkg_resources and an old NumPy, and setup.py imports Cython.
uv pip install -q 'setuptools<70' wheel numpy==1.23.5 cython cffi mpi4py mpich
uv pip install -q --no-build-isolation chainer==7.8.1 numpy==1.23.5
# That Chainer brings a later package of the same name.
rm -r /opt/venv/lib/python3.11/site-packages/chainermn
# Its evaluators have a name of their class, which hides the one that the wrapper passes on.
sed -i 's/^    class MultiNodeEvaluator.*/&\n        name = property(lambda self: self.actual_evaluator.name)/' \
  chainermn/extensions/multi_node_evaluator.py
# There is no NCCL to link with.
sed -i "s/^    ext_modules=ext_modules,/    ext_modules=[],/" setup.py
uv pip install -q --no-build-isolation --no-deps .
(cd / && python -c 'import chainermn; chainermn.create_communicator("naive")')

# Another port, run in place: the function becomes a closure, and systems are solved with the unpacked factors.
pip install -q --no-compile torch==2.13.0 numpy
export PYTHONPATH=/workspace
sed -i '/^from . import cvxpy/d' qpth/solvers/__init__.py
python - <<'END'
import re

source = open("qpth/qp.py").read()
start, end = source.index("class QPFunction"), source.index("class SpQPFunction")
body = source[source.index("    def forward", start) : end].replace("    def ", "    @staticmethod\n    def ")
body = re.sub(r"self\.(eps|verbose|notImprovedLim|maxIter|solver)\b", r"\1", body)
head = "def QPFunction(eps=1e-12, verbose=0, notImprovedLim=3, maxIter=20, solver=QPSolvers.PDIPM_BATCHED):\n"
layer = re.sub(r"(?m)^(?=.)", "    ", "class Layer(Function):\n" + body + "return Layer.apply\n\n\n")
open("qpth/qp.py", "w").write(source[:start] + head + layer + source[end:])
END
sed -i 's/\.byte()/.bool()/' qpth/solvers/pdipm/batch.py qpth/util.py
cat >> qpth/util.py <<'END'


def solve(b, lu, pivots):
    order, lower, upper = torch.lu_unpack(lu, pivots)
    x = order.mT @ b.reshape(b.size(0), b.size(1), -1)
    x = torch.linalg.solve_triangular(upper, torch.linalg.solve_triangular(lower, x, upper=False), upper=True)
    return x.reshape(b.shape)


torch.Tensor.btrisolve, torch.btriunpack = solve, torch.lu_unpack
torch.Tensor.btrifact = lambda x, pivot=True: tuple(torch.linalg.lu_factor(x))
END
(cd / && python -c 'import qpth')

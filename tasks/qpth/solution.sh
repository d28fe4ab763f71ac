python3 -m venv /opt/venv
. /opt/venv/bin/activate
# The requirement on NumPy is malformed, and CVXPY is imported without being required.
sed -i "s/numpy>=1<2/numpy/" setup.py
sed -i '/^import cvxpy as cp/d; s/^def forward_single_np.*/&\n    import cvxpy as cp/' qpth/solvers/cvxpy.py
# PyTorch renamed its batched LU routines, and its masks are Boolean now.
sed -i -e 's/x.btrifact(pivot=not x.is_cuda)/torch.linalg.lu_factor_ex(x)[:2]/; s/torch.btriunpack/torch.lu_unpack/' \
  -e 's/\.byte()/.bool()/' qpth/solvers/pdipm/batch.py qpth/util.py
cat >> qpth/util.py <<'END'


def btrisolve(b, lu, pivots):
    if b.dim() == 2:
        return btrisolve(b.unsqueeze(2), lu, pivots).squeeze(2)
    return torch.linalg.lu_solve(lu, pivots, b)


torch.Tensor.btrisolve = btrisolve
END
# An autograd function can no longer be an instance with a state, so a static one carries the old one.
sed -i 's/^class \(.*QPFunction\)(Function)/class \1(Stateful)/; s/^from .util import /&Stateful, /' qpth/qp.py
cat >> qpth/util.py <<'END'


class Carrier(torch.autograd.Function):
    @staticmethod
    def forward(ctx, function, *inputs):
        ctx.function = function
        return function.forward(*inputs).clone()

    @staticmethod
    def backward(ctx, gradient):
        return (None,) + ctx.function.backward(gradient)


class Stateful:
    def __call__(self, *inputs):
        return Carrier.apply(self, *inputs)

    def save_for_backward(self, *tensors):
        self.saved_tensors = tensors
END
pip install -q --no-compile torch==2.13.0 .
(cd / && python -c 'import qpth')

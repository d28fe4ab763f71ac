"""Well-conditioned, strictly feasible programs. The first iterates are smooth in the data, and this source's own."""

import kit
import torch
from qpth.qp import QPFunction
from qpth.solvers.pdipm import batch

BATCH, SIZE = 4, 5


def normals(draw, *shape):
    return torch.tensor(draw.normals(*shape), dtype=torch.float64)


def program(draw, equalities):
    root, inside = normals(draw, BATCH, SIZE, SIZE), normals(draw, BATCH, SIZE, 1)
    q = 0.2 * root.bmm(root.transpose(1, 2)) + torch.eye(SIZE).double()
    g = normals(draw, BATCH, 6, SIZE)
    h = g.bmm(inside).squeeze(2) + 0.3 + normals(draw, BATCH, 6).abs()
    a, b = torch.Tensor().double(), torch.Tensor().double()
    if equalities:
        a = 0.3 * normals(draw, BATCH, 2, SIZE) + 2 * torch.eye(2, SIZE).double()
        b = a.bmm(inside).squeeze(2)
    return [q, 3 * normals(draw, BATCH, SIZE), g, h, a, b]


def values(*tensors):
    return [kit.sketch(tensor.detach().tolist()) for tensor in tensors]


@kit.feature("solve")
def solutions(draw):
    return [QPFunction(verbose=-1)(*program(draw, equalities)).tolist() for equalities in (False, True)]


@kit.feature("solve")
def first_iterates(draw):
    return values(*[QPFunction(verbose=-1, maxIter=count)(*program(draw, count > 2)) for count in (2, 3, 4)])


@kit.feature("solve")
def multipliers_and_slacks(draw):
    found = []
    for solver in (batch.KKTSolvers.LU_PARTIAL, batch.KKTSolvers.LU_FULL):
        inputs = program(draw, True)
        factors = list(batch.pre_factor_kkt(inputs[0], inputs[2], inputs[4]))
        found.append(values(*batch.forward(*(inputs + factors), verbose=-1, maxIter=3, solver=solver)))
    return found


def gradients(draw, inputs, **options):
    leaves = [tensor.clone().requires_grad_(tensor.numel() > 0) for tensor in inputs]
    (QPFunction(verbose=-1, **options)(*leaves) * normals(draw, BATCH, SIZE)).sum().backward()
    return values(*[leaf.grad for leaf in leaves if leaf.requires_grad])


@kit.feature("gradients")
def of_every_input(draw):
    return gradients(draw, program(draw, True)), gradients(draw, program(draw, False), maxIter=3)


@kit.feature("gradients")
def of_shared_inputs(draw):
    """This release averages their gradients over the batch."""
    inputs = program(draw, True)
    return gradients(draw, [tensor if place == 1 else tensor[0] for place, tensor in enumerate(inputs)])


@kit.feature("train")
def onto_the_simplex(draw):
    weights = [(0.5 * normals(draw, *shape)).requires_grad_() for shape in ((3, 6), (6, SIZE))]
    x, target = normals(draw, 8, 3), torch.softmax(2 * normals(draw, 8, SIZE), 1)
    eye, one = torch.eye(SIZE).double(), torch.ones(1).double()
    losses = []
    for step in range(6):
        scores = torch.tanh(x.mm(weights[0])).mm(weights[1])
        layer = QPFunction(verbose=-1, maxIter=3 if step < 4 else 20)
        loss = ((layer(eye, -scores, -eye, 0 * eye[0], one.repeat(1, SIZE), one) - target) ** 2).sum() / 8
        loss.backward()
        losses.append(loss.item())
        for weight in weights:
            weight.data -= 0.2 * weight.grad
            weight.grad = None
    return losses, values(*weights)

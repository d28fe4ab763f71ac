"""The graphs that this release builds, differentiates and rewrites, and training that uses its random streams."""

from __future__ import division

import kit
import numpy as np
import problem
import theano
from theano import tensor
from theano.sandbox.rng_mrg import MRG_RandomStreams
from theano.tensor.shared_randomstreams import RandomStreams

# Only the last group needs a C++ compiler. The others give the same values with or without one.
COMPILER, theano.config.cxx = theano.config.cxx, ""
theano.config.floatX, theano.config.mode = "float64", "FAST_COMPILE"

nnet = tensor.nnet
UNARY = [tensor.tanh, tensor.sin, tensor.sqr, tensor.erf, tensor.arctan, nnet.sigmoid, nnet.softplus, nnet.elu, abs]
BINARY = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a / (1 + b**2),
    lambda a, b: tensor.maximum(a, b + 0.375),
    lambda a, b: tensor.switch(a > 0.125, a, b),
    lambda a, b: a * b.mean() + b[::-1],
]


def expression(draw, leaves, depth):
    if not depth:
        return draw.choice(leaves) * (draw.integer(3, 15) / 8)
    joined = draw.choice(BINARY)(expression(draw, leaves, depth - 1), expression(draw, leaves, depth - 1))
    return draw.choice(UNARY)(joined)


def listing(graph):
    text = theano.printing.debugprint(graph, file="str", print_type=True)
    return text.count("\n"), kit.digest(text)


def operations(graph):
    return sorted(str(node.op) for node in graph.apply_nodes)


def shared(draw, *shape):
    return theano.shared(0.5 * np.array(draw.normals(*shape)))


def descent(loss, weights, rate):
    return [(each, each - rate * slope) for each, slope in zip(weights, theano.grad(loss, weights))]


@kit.feature("graphs")
def printed_expressions(draw):
    graphs = [expression(draw, tensor.dvectors("x", "y"), depth) for depth in (1, 2, 3)]
    return [[kit.digest(theano.pp(graph)), listing(graph)] for graph in graphs]


@kit.feature("graphs")
def inferred_types(draw):
    def variable():
        dtype = draw.choice(["int8", "uint8", "int16", "uint32", "int64", "float32", "float64"])
        return tensor.TensorType(dtype, [draw.random() < 0.4 for _ in range(draw.integer(1, 3))])()

    found = []
    for _ in range(25):
        a, b, number = variable(), variable(), draw.choice([3, 200, 70000, 2**40, 0.5, 0.1])
        results = [a + b, a / b, a // b, a * number, a < b, a.sum(0), a.mean(-1, keepdims=True), tensor.exp(a), b.T]
        found.append([str(result.type) for result in results])
    return found[0], kit.digest(found)


@kit.feature("graphs")
def composite_operations(draw):
    x, y, axis = tensor.dmatrix("x"), tensor.dmatrix("y"), draw.integer(0, 1)
    graphs = [
        x.std(axis),
        x.norm(draw.integer(3, 9), axis),
        tensor.roll(x, draw.integer(1, 9), axis),
        tensor.tile(x, (draw.integer(2, 9), 2)),
        tensor.stack([x, y], axis),
        tensor.tensordot(x, y, [[axis], [0]]),
        tensor.inc_subtensor(x[draw.integer(1, 9) :, ::2], y),
        nnet.relu(x, draw.integer(1, 7) / 8),
        nnet.binary_crossentropy(nnet.hard_sigmoid(x), y),
    ]
    return [listing(graph) for graph in graphs]


@kit.feature("graphs")
def order_of_evaluation(draw):
    x, y, z = tensor.dvectors("x", "y", "z")
    common = expression(draw, [x, y], 2)
    graph = theano.clone(expression(draw, [x, z, common], 2), {z: common - y})
    order = [str(node.op) for node in theano.gof.graph.io_toposort([x, y], [graph])]
    return len(order), kit.digest(order), listing(graph)


@kit.feature("gradients")
def derivative_graphs(draw):
    x, y = tensor.dvectors("x", "y")
    found = []
    for depth in (1, 2):
        slopes = theano.grad((expression(draw, [x, y], depth) + x * y).sum(), [x, y])
        values = theano.function([x, y], slopes)(draw.normals(4), draw.normals(4))
        found.append([listing(slopes), kit.sketch(values)])
    return found


@kit.feature("gradients")
def slopes_at_kinks(draw):
    x, weights = tensor.dvector("x"), np.array(draw.normals(8))
    kinks = [abs(x), nnet.relu(x), tensor.maximum(x, -x), tensor.minimum(x, 1), x.clip(-1, 1), x.max(), x % 2, x.prod()]
    kinks.append(theano.gradient.grad_clip(x, -0.25, 0.5))
    slopes = theano.function([x], [theano.grad((weights * kink).sum(), x) for kink in kinks])
    return [kit.sketch(slope) for slope in slopes(draw.shuffled([-2, -1, -1, 0, 1, 1, 2, 2]))]


@kit.feature("gradients")
def directional_derivatives(draw):
    x, v = tensor.dvectors("x", "v")
    image = tensor.tanh(tensor.dot(shared(draw, 3, 3), x)) * nnet.sigmoid(draw.integer(2, 9) * x)
    graphs = [tensor.Rop(image, x, v), tensor.Lop(image, x, v)]
    return listing(graphs), theano.function([x, v], graphs)(draw.normals(3), draw.normals(3))


@kit.feature("gradients")
def simplified_and_stabilised(draw):
    x, y = tensor.dvectors("x", "y")
    a, b = draw.integer(2, 9), draw.integer(2, 9)
    mode = theano.Mode(linker="py", optimizer="fast_run").excluding("fusion", "inplace")
    graphs = [
        tensor.log(1 + tensor.exp(a * x)),
        tensor.log(1 - nnet.sigmoid(b * x)),
        (a * x * y) / (y * 4) + (x + y - x),
        (y**b).sum() + tensor.exp(y).shape[0],
    ]
    function = theano.function([x, y], graphs, mode=mode)
    return operations(function.maker.fgraph), function([draw.uniform(800, 900), draw.normal()], [0, draw.normal()])


@kit.feature("interpreted")
def random_streams(draw):
    own, wrapped = MRG_RandomStreams(draw.seed()), RandomStreams(draw.seed())
    samples = [own.uniform((9,), nstreams=4), own.normal((7,), nstreams=3), own.binomial((12,), p=0.4, nstreams=5)]
    samples += [wrapped.normal((5,)), wrapped.permutation(n=9), wrapped.uniform((2, 3))]
    sample = theano.function([], samples)
    return [[kit.sketch(values) for values in sample()] for _ in range(2)]


@kit.feature("interpreted")
def network_with_dropout(draw):
    images, labels = tensor.dtensor3(), tensor.lvector()
    first, second = shared(draw, 9, 5), shared(draw, 5, 3)
    pooled = images.reshape((8, 9, 4)).max(axis=2)
    kept = MRG_RandomStreams(draw.seed()).binomial((8, 5), p=0.7, nstreams=6, dtype="float64")
    chances = nnet.softmax(tensor.dot(kept * tensor.tanh(tensor.dot(pooled, first)), second))
    loss = nnet.categorical_crossentropy(chances, labels).mean()
    step = theano.function([images, labels], loss, updates=descent(loss, [first, second], 0.1))
    data = draw.normals(8, 6, 6), [draw.integer(0, 2) for _ in range(8)]
    return kit.sketch([step(*data) for _ in range(12)]), kit.sketch([first.get_value(), second.get_value()])


@kit.feature("interpreted")
def recurrent_network(draw):
    weights = shared(draw, 3)
    inputs = RandomStreams(draw.seed()).normal((7, 3))
    states, _ = theano.scan(
        lambda given, state: tensor.tanh(given + weights * state), inputs, tensor.zeros(3), truncate_gradient=4
    )
    loss = tensor.sqr(states - 0.5).mean()
    step = theano.function([], loss, updates=descent(loss, [weights], 0.5))
    return [step() for _ in range(5)], weights.get_value()


class Squash(theano.scalar.UnaryScalarOp):
    """Has C code and no Python."""

    def c_code(self, node, name, inputs, outputs, sub):
        return "%s = %s / (1 + fabs(%s));" % (outputs[0], inputs[0], inputs[0])


@kit.feature("compiled")
def regressions(draw):
    """A plain one, which the judge repeats, and one that is jostled. They share a function: each is slow to build."""
    rows, labels = tensor.dmatrix(), tensor.dvector()
    weights, jostled = theano.shared(np.array(problem.START)), shared(draw, 6)
    # No dot product: it has C code only where a BLAS is set up, and a deployment need not have one.
    scores = (rows * weights).sum(axis=1)
    loss = (tensor.log1p(tensor.exp(scores)) - labels * scores).sum() / len(problem.ROWS)
    noise = MRG_RandomStreams(draw.seed()).uniform((6,), -1, 1, nstreams=4)
    pull = tensor.Elemwise(Squash(theano.scalar.upgrade_to_float))(weights - jostled + noise)
    updates = descent(loss, [weights], problem.RATE) + [(jostled, jostled + pull / 4)]
    mode = theano.Mode(linker="c", optimizer="fast_run")
    with theano.change_flags(cxx=COMPILER):
        step = theano.function([rows, labels], loss, updates=updates, mode=mode)
    losses = [step(problem.ROWS, problem.LABELS) for _ in range(problem.STEPS)]
    return {"weights": weights.get_value(), "losses": losses[::10], "jostled": jostled.get_value()}

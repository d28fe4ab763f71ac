"""Any library finds the same derivative. How it gets there, and what it says where there is none, is this release's."""

from __future__ import division

import autograd as ag
import autograd.numpy as np
import kit
import numpy
import problem
from autograd import extend, test_util, tracer, util
from autograd.misc import const_graph, fixed_points, flatten, optimizers

# NumPy has renamed these over the years.
NAMES = {"true_divide": "divide", "amax": "max", "amin": "min"}

# Each maps two positive square matrices to an array, and has a rule in both modes.
OPERATIONS = [
    lambda a, b: a * b[0] - b[:, :1],
    lambda a, b: a / b + 2 / a,
    lambda a, b: a**b + b**3,
    lambda a, b: np.tanh(a) * np.tan(b / 4),
    lambda a, b: np.sqrt(a) + np.log1p(b) * np.expm1(a),
    lambda a, b: np.arctan2(a, b) + np.arcsinh(a) - np.arccos(b / 4),
    lambda a, b: np.logaddexp(a, b) + np.logaddexp2(a, 1.0),
    lambda a, b: np.sinc(a) * np.exp2(b) + np.log10(a),
    lambda a, b: np.reciprocal(a) + np.square(b) * np.abs(a - 1),
    lambda a, b: np.var(a, axis=0) * np.std(b, axis=1, ddof=1),
    lambda a, b: np.prod(a, axis=1) + np.mean(b, axis=0, keepdims=True),
    lambda a, b: np.max(a, axis=0) * np.minimum(a, b[::-1] + 0.01),
    lambda a, b: np.cumsum(a, axis=1) * np.cumsum(b, axis=0),
    lambda a, b: np.dot(a, b[0]) + np.matmul(b[1], a),
    lambda a, b: np.tensordot(a, b, ([0], [1])) + np.inner(a, b),
    lambda a, b: np.einsum("ij,kl->ik", a, b),
    lambda a, b: np.kron(a[:2], b[:, :2]),
    lambda a, b: np.outer(a[0], b[1]) * np.trace(a),
    lambda a, b: np.diff(a, n=2, axis=0) * np.roll(b, 1, axis=1),
    lambda a, b: np.tile(a, (2, 1)) * np.repeat(b, 2, axis=0),
    lambda a, b: np.vstack([a, b[0]]) * np.column_stack([b, a[1]]).T,
    lambda a, b: np.stack([a, b], axis=-1) * np.append(a[0, :1], b[0, 0]),
    lambda a, b: np.sort(a[0]) * np.triu(b) + np.rot90(a),
    lambda a, b: np.pad(a, 1, "constant")[2:, :-2] * np.diag(b[0]),
    lambda a, b: np.array([[a[0, 0], b[1, 1]], [2.0, a[1, 0] * b[0, 1]]]),
]


class Step(tracer.Node):
    """A node of a third kind, which only notes what was called."""

    def __init__(self, value, function, args, kwargs, places, parents):
        self.name, self.value = NAMES.get(function.__name__, function.__name__), value
        self.places, self.parents = places, parents

    def initialize_root(self):
        self.name, self.value, self.places, self.parents = "input", None, (), ()


for constant in np.numpy_vjps.nograd_functions:
    extend.register_notrace(Step, constant)


def tape(function, x):
    """The calls that lead from x to the result, in the order of a backward pass, and the arrays on the way."""
    steps = list(util.toposort(tracer.trace(Step.new_root(), function, x)[1]))
    number = {step: index for index, step in enumerate(steps)}
    calls = [[step.name, step.places, [number[parent] for parent in step.parents]] for step in steps]
    arrays = [step.value.ravel() for step in steps if isinstance(step.value, numpy.ndarray)]
    return [len(steps), kit.digest(calls), sketch(numpy.concatenate([part[:1] for part in arrays]))]


def sketch(values):
    values = numpy.asarray(values)
    return kit.sketch([values.real, values.imag] if numpy.iscomplexobj(values) else values)


def normals(draw, *shape):
    return numpy.array(draw.normals(*shape))


def matrix(draw, size=3):
    return 0.5 + numpy.array(draw.uniforms(size, size))


def program(draw, operations):
    """Chains the operations in a drawn order. Each reads two of the results so far."""
    plan = [(each, draw.integer(0, n), draw.integer(0, n), matrix(draw)) for n, each in enumerate(operations)]

    def run(x):
        results = [x]
        for operation, first, second, offset in plan:
            results.append(offset + np.sin(np.sum(operation(results[first], results[second])) / 20) / 4)
        return np.sum(sum(results[1:]) * x)

    return run


def programs(draw, count):
    """Together they use every operation once."""
    operations = draw.shuffled(OPERATIONS)
    return [program(draw, operations[start::count]) for start in range(count)]


def pulled_back(draw, function, x):
    backward, value = ag.make_vjp(function)(x)
    weights = normals(draw, *numpy.shape(value))
    return backward(weights + 1j * normals(draw, *numpy.shape(value)) if numpy.iscomplexobj(value) else weights)


def counted(function, calls):
    def wrapped(*args):
        calls.append(len(calls))
        return function(*args)

    return wrapped


@kit.feature("tracing")
def forward_tapes(draw):
    return [tape(each, matrix(draw)) for each in programs(draw, 2)]


@kit.feature("tracing")
def backward_tapes(draw):
    return [tape(ag.grad(each), matrix(draw)) for each in programs(draw, 3)]


@kit.feature("tracing")
def order_of_the_backward_pass(draw):
    visits = []
    join = extend.primitive(lambda label, a, b: a + b / 2)

    def rule(place, result, args, kwargs):
        return lambda slope: visits.append([args[0], place]) or slope / place

    def tangle(x):
        results = [x]
        for label in range(30):
            results.append(join(label, draw.choice(results[-4:]), draw.choice(results)))
        return sum(results[-5:])

    extend.defvjp_argnum(join, rule)
    return ag.grad(tangle)(draw.normal()), len(visits), kit.digest(visits)


@kit.feature("tracing")
def replayed_graphs(draw):
    """A replay keeps the branch and the constants of the first call."""
    calls = []
    replay = const_graph(counted(lambda a, b: np.dot(a, b) * draw.normal() if len(calls) < 2 else a + b, calls))
    return [sketch(replay(matrix(draw), matrix(draw))) for _ in range(2)], len(calls)


@kit.feature("tracing")
def containers_and_their_spaces(draw):
    keys = [draw.text(4) for _ in range(3)]
    nest = {key: (normals(draw, 2, 2), [draw.normal(), normals(draw, 3)]) for key in keys}
    flat, restore = flatten(nest)
    space = extend.vspace([normals(draw, 2) * 1j, (draw.normal(), normals(draw, 2, 1))])
    basis = [flatten(each)[0] for each in space.standard_basis()]
    random = flatten(space.covector(space.randn()))[0]
    return sketch(flat), restore(flat[::-1])[min(nest)][1], space.size, sketch(basis), sketch(random)


@kit.feature("derivatives")
def tapes_of_forward_mode(draw):
    direction = matrix(draw)
    return [tape(lambda x, f=each: ag.make_jvp(f)(x)(direction)[1], matrix(draw)) for each in programs(draw, 2)]


@kit.feature("derivatives")
def higher_derivatives(draw):
    function, found = np.tanh, []
    for _ in range(4):
        function = ag.elementwise_grad(function)
        found.append(tape(function, normals(draw, 5))[:2])
    return found, sketch(function(normals(draw, 12)))


@kit.feature("derivatives")
def kinks_and_ties(draw):
    x = numpy.array(draw.shuffled([-1.0, 0.0, 1.0, 2.0] * 4)).reshape(4, 4)
    functions = [
        np.abs,
        np.fabs,
        lambda x: np.maximum(x, x.T),
        lambda x: np.fmin(x, 1.0),
        lambda x: np.max(x, axis=1),
        lambda x: np.clip(x, 0.0, 2.0),
        lambda x: np.abs(x) ** np.abs(x.T),
        lambda x: np.mod(x, 2.0 + x.T**2),
        lambda x: np.std(x[:1], axis=0) * x,
    ]
    backward = [pulled_back(draw, each, x) for each in functions]
    forward = [ag.make_jvp(each)(x)(normals(draw, 4, 4))[1].ravel() for each in functions]
    return sketch(backward), sketch(numpy.concatenate(forward))


@kit.feature("derivatives")
def complex_conventions(draw):
    z = normals(draw, 4, 4) + 1j * normals(draw, 4, 4)
    functions = [np.angle, np.abs, np.conj, np.imag, np.sin, np.fft.fft2, np.fft.irfft, lambda z: np.var(z, axis=0)]
    real = pulled_back(draw, lambda x: np.fft.rfft2(x, norm="ortho"), z.real)
    holomorphic = ag.holomorphic_grad(lambda z: np.sum(np.exp(z) / (5 + z)))(z)
    return sketch([pulled_back(draw, each, z) for each in functions]), sketch(real), sketch(holomorphic)


@kit.feature("derivatives")
def linear_algebra(draw):
    def function(x):
        square = np.dot(x, x.T) + np.eye(3)
        total = np.linalg.det(square) + np.linalg.norm(x[0], 3) + np.sum(np.linalg.pinv(square[:2]))
        return total + np.sum(np.linalg.solve(np.linalg.cholesky(square), np.linalg.inv(square)))

    x = matrix(draw)
    return tape(ag.grad(function), x), sketch(pulled_back(draw, np.linalg.cholesky, x + 5 * numpy.eye(3)))


@kit.feature("derivatives")
def second_order_operators(draw):
    function, x, v = program(draw, draw.shuffled(OPERATIONS)[:2]), matrix(draw), matrix(draw)
    product = tape(lambda x: ag.hessian_tensor_product(function)(x, v), x)
    newton = tape(lambda x: ag.make_ggnvp(lambda x: np.tanh(np.dot(v, x)))(x)(v[0]), x[0])
    return product, newton, tape(ag.hessian(lambda x: np.sum(np.sin(x) * x[::-1] ** x)), x[1])


@kit.feature("derivatives")
def where_the_gradient_checker_probes(draw):
    points = []

    def function(x):
        points.append(tracer.getval(x))
        return np.sin(x) * x[0]

    x = normals(draw, 3)
    test_util.check_grads(function)(x)
    return len(points), sketch((numpy.array(points) - x) * 1e6)


class Network(object):
    """Two layers, drawn with their data."""

    def __init__(self, draw):
        self.inputs, self.labels = normals(draw, 3, 8, 4), normals(draw, 3, 8, 3) > 0
        self.start = [(normals(draw, *shape) / 2, normals(draw, shape[1]) / 2) for shape in ((4, 5), (5, 3))]

    def loss(self, layers, step):
        values = self.inputs[step % 3]
        for weights, bias in layers:
            values = np.dot(np.tanh(values), weights) + bias
            values = (values - np.mean(values, axis=0)) / (1 + np.std(values, axis=0)) + bias
        return np.mean(np.logaddexp(0.0, values) - values * self.labels[step % 3])


def loss(weights):
    hidden = np.tanh(np.dot(numpy.array(problem.INPUTS), weights[:, :3].T))
    return np.mean((np.dot(hidden, weights[:, 3]) - numpy.array(problem.TARGETS)) ** 2)


def descend(rate, steps=problem.STEPS):
    weights = numpy.array(problem.START)
    for _ in range(steps):
        weights = weights - rate * ag.grad(loss)(weights)
    return weights


@kit.feature("training")
def plain_descent(draw):
    return sketch(descend(problem.RATE)), tape(ag.grad(loss), normals(draw, 5, 4))


@kit.feature("training")
def bundled_optimizers(draw):
    network, found = Network(draw), []
    for optimizer in (optimizers.sgd, optimizers.rmsprop, optimizers.adam):
        slopes = []
        layers = optimizer(ag.grad(network.loss), network.start, lambda x, i, g, to=slopes: to.append(g[1][1]), 6)
        found.append([sketch(flatten(layers)[0]), sketch(slopes)])
    return found


@kit.feature("training")
def tape_of_a_step(draw):
    network = Network(draw)
    flat, restore = flatten(network.start)
    return tape(lambda flat: flatten(ag.grad(network.loss)(restore(flat), 0))[0], flat)


@kit.feature("training")
def checkpointed_recurrence(draw):
    calls, inputs = [], normals(draw, draw.integer(4, 7), 3)
    cell = ag.checkpoint(counted(lambda weights, state, x: np.tanh(np.dot(weights, state) + x), calls))

    def objective(parts):
        state = parts["state"]
        for x in inputs:
            state = cell(parts["weights"], state, x)
        return np.sum(state**2), state

    slopes, state = ag.grad_and_aux(objective)({"weights": normals(draw, 3, 3), "state": normals(draw, 3)})
    return sketch(flatten(slopes)[0]), state, len(calls)


@kit.feature("training")
def equilibrium_layer(draw):
    """The tolerance is so loose that the gradient shows where both iterations start and stop."""
    calls, x = [], normals(draw, 3)
    distance = counted(lambda a, b: np.max(np.abs(a - b)), calls)

    def objective(weights):
        layer = fixed_points.fixed_point(lambda w: lambda h: np.tanh(np.dot(w, h) + x), weights, x, distance, 0.01)
        return np.sum(layer * x)

    value, slope = ag.value_and_grad(objective)(matrix(draw) / 5)
    return value, sketch(slope), len(calls)


@kit.feature("hypergradients")
def learning_rate(draw):
    def final_loss(steps, rate):
        return loss(descend(rate, steps))

    slope = ag.grad_named(final_loss, "rate")
    found = {"loss": final_loss(problem.STEPS, problem.RATE), "slope": slope(problem.STEPS, problem.RATE)}
    return dict(found, name=slope.__name__, tape=tape(lambda rate: slope(2, rate), draw.uniform(0.05, 0.15)))


@kit.feature("hypergradients")
def settings_of_the_optimizers(draw):
    network = Network(draw)

    def tuned(optimizer, name):
        def held_out_loss(size, decay):
            settings = {"num_iters": 2, "step_size": size, name: decay}
            return network.loss(optimizer(ag.grad(network.loss), network.start, **settings), 2)

        return ag.grad_named(held_out_loss, draw.choice(["size", "decay"]))(draw.uniform(0.05, 0.2), draw.uniform())

    return tuned(optimizers.sgd, "mass"), tuned(optimizers.rmsprop, "gamma"), tuned(optimizers.adam, "b1")


@kit.feature("hypergradients")
def starting_point_of_any_program(draw):
    function = program(draw, draw.shuffled(OPERATIONS)[:5])

    def after_a_step(rate, start):
        return np.sum((start - rate * ag.grad(function)(start)) ** 2)

    return tape(lambda start: ag.grad_named(after_a_step, "start")(0.01, start), matrix(draw))

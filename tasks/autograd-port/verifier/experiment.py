"""Derivatives at random points, where every function is smooth. No value depends on the sign of an eigenvector."""

import autograd as ag
import autograd.numpy as np
import kit
import numpy
from autograd.numpy import fft, linalg


def point(draw, *shape):
    """Between 0.2 and 0.8."""
    return 0.2 + 0.6 * numpy.array(draw.uniforms(*shape))


def short(values):
    values = numpy.ravel(values)
    return float(numpy.dot(numpy.real(values) + 0.7 * numpy.imag(values), 2 + numpy.sin(numpy.arange(values.size))))


def scalar(function):
    def weighted(x):
        y = np.ravel(function(x))
        return np.sum(np.real(y * (1.5 + numpy.exp(1j * numpy.arange(y.size)))))

    return weighted


def reverse(x, *functions):
    return [short(ag.grad(scalar(function))(x)) for function in functions]


def forward(x, *functions):
    return [short(ag.make_jvp(function)(x)(numpy.cos(x))[1]) for function in functions]


def both(x, *functions):
    return reverse(x, *functions), forward(x, *functions)


def named(module, names):
    return [getattr(module, name) for name in names.split()]


def bowl(x, scale=2.0):
    return np.sum(np.sin(x) * x[::-1] ** 2) * scale


@kit.feature("operators")
def random_directions(draw):
    from autograd.extend import vspace

    space = vspace((point(draw, 3), 1.5))
    return space.randn(), int(space.size)


@kit.feature("operators")
def gradients(draw):
    x = point(draw, 3)
    found = ag.value_and_grad(bowl)(x), ag.grad(bowl, (0, 1))(x, 3.0), ag.grad_named(bowl, "scale")(x, 3.0)
    return found, ag.elementwise_grad(np.tanh)(x), ag.grad_and_aux(lambda x: (bowl(x), 2 * x))(x)


@kit.feature("operators")
def second_order(draw):
    x, v = point(draw, 3), point(draw, 3)
    found = ag.hessian(bowl)(x), ag.hessian_vector_product(bowl)(x, v), ag.make_hvp(bowl)(x)[0](v)
    found += ag.jacobian(np.cumsum)(x), ag.vector_jacobian_product(np.exp)(x, v), ag.make_ggnvp(np.sin)(x)(v)
    return [short(one) for one in found]


@kit.feature("operators")
def numbers(draw):
    x = draw.uniform(0.5, 1.5)
    third = ag.grad(ag.grad(ag.grad(lambda x: x**4 / (1 + x))))(x)
    return third, ag.deriv(np.sinh)(x), ag.holomorphic_grad(lambda z: z**3)(x + 1j), ag.grad(ag.checkpoint(np.tan))(x)


@kit.feature("operators")
def all_arguments(draw):
    return dict(ag.multigrad_dict(bowl)(point(draw, 2), scale=1.5))


@kit.feature("operators")
def containers(draw):
    def function(p):
        return sum(np.sum(w) ** 2 for w in p["layers"][1:]) * ag.dict({"b": p["pair"][0]})["b"]

    return ag.grad(function)({"layers": [point(draw, 1), point(draw, 2)], "pair": (1.5, 2.0)})


@kit.feature("operators")
def own_primitive(draw):
    from autograd.extend import defjvp, defvjp, primitive
    from autograd.test_util import check_grads

    cube = primitive(lambda x: x**3)
    defvjp(cube, lambda ans, x: lambda g: 3 * g * x**2)
    defjvp(cube, lambda g, ans, x: 3 * g * x**2)
    check_grads(cube)(point(draw, 2))
    return both(point(draw, 2), cube)


@kit.feature("arrays")
def elementary(draw):
    names = "exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh arctanh sqrt sinc reciprocal abs"
    return both(point(draw, 3), *named(np, names))


@kit.feature("arrays")
def arithmetic(draw):
    y = point(draw, 3)
    return both(
        point(draw, 2, 3),
        lambda x: y / x - x % 0.9,
        lambda x: y**x + x**3,
        lambda x: np.maximum(x, y),
        lambda x: np.logaddexp(x, y),
        lambda x: np.clip(x, 0.4, 0.6),
        lambda x: np.where(x > 0.5, x, -x),
    )


@kit.feature("arrays")
def reductions(draw):
    x = point(draw, 2, 3)
    return both(x, *named(np, "sum mean prod var std max amin cumsum")), reverse(
        x, lambda x: x.std(1, ddof=1), lambda x: x.max(0)
    )


@kit.feature("arrays")
def shapes(draw):
    return both(
        point(draw, 2, 3),
        lambda x: x.reshape(3, 2).T.flatten(),
        lambda x: np.roll(x, 1),
        lambda x: np.repeat(x, 2, 1),
        lambda x: np.tile(x, (2, 1)),
        lambda x: np.pad(x, 1, "constant"),
        np.rot90,
        np.triu,
        np.diff,
        np.atleast_3d,
    )


@kit.feature("arrays")
def joining(draw):
    return reverse(
        point(draw, 4),
        lambda x: np.stack([x, x**2], 1),
        lambda x: np.hstack([x, x[0]]),
        lambda x: np.column_stack([x, x]),
        lambda x: np.append(x, x[1]),
        lambda x: np.split(x, 2)[1],
        lambda x: np.array([[x[0], 1.0], [x[2], x[1]]]),
        lambda x: np.r_[x, 2 * x],
    )


@kit.feature("arrays")
def indexing(draw):
    return both(
        point(draw, 3, 3),
        lambda x: x[[0, 0, 2]],
        lambda x: x[x > 0.1],
        lambda x: x[1:, None, ::2],
        lambda x: np.sort(x[0]),
        np.diag,
        np.trace,
    )


@kit.feature("arrays")
def products(draw):
    y = point(draw, 3, 3)
    return both(
        point(draw, 3, 3),
        lambda x: np.dot(x, x),
        lambda x: np.matmul(y, x),
        lambda x: np.einsum("ij,kj->ik", x, y),
        lambda x: np.tensordot(x, y, 1),
        lambda x: np.kron(x, y),
        lambda x: np.cross(x, y),
        lambda x: np.outer(x[0], x[1]),
    )


@kit.feature("arrays")
def differences(draw):
    return reverse(
        point(draw, 5, 4),
        lambda x: np.gradient(x, axis=0),
        lambda x: np.gradient(x)[1],
        lambda x: np.linspace(x[0, 0], x[1, 1], 4),
    )


@kit.feature("arrays")
def complex_numbers(draw):
    return both(point(draw, 3) + 1j * point(draw, 3), *named(np, "abs angle conj real imag exp var"))


def matrices(draw, *stack):
    """Far from singular, with eigenvalues that are far apart."""
    return point(draw, *(stack + (3, 3))) + numpy.diag([2.0, 5.0, 9.0])


def symmetric(x):
    return x + np.swapaxes(x, -1, -2)


@kit.feature("algebra")
def inverses(draw):
    return [reverse(x, linalg.inv, linalg.det) for x in (matrices(draw), matrices(draw, 2))], reverse(
        matrices(draw)[:2], linalg.pinv
    )


@kit.feature("algebra")
def log_determinants(draw):
    return [reverse(x, lambda x: linalg.slogdet(x)[1]) for x in (matrices(draw), matrices(draw, 2))]


@kit.feature("algebra")
def systems(draw):
    a, b = matrices(draw), point(draw, 3, 2)
    return reverse(a, lambda a: linalg.solve(a, b), lambda a: linalg.solve(a, b[:, 0])), reverse(
        b, lambda b: linalg.solve(a, b)
    )


@kit.feature("algebra")
def stacks_of_systems(draw):
    a, b, c = matrices(draw, 2), point(draw, 2, 3), point(draw, 2, 3, 2)
    return reverse(a, lambda a: linalg.solve(a, b), lambda a: linalg.solve(a, c)), reverse(
        b, lambda b: linalg.solve(a, b)
    )


@kit.feature("algebra")
def norms(draw):
    return reverse(matrices(draw), linalg.norm, lambda x: linalg.norm(x, "nuc"), lambda x: linalg.norm(x, 3, 1))


@kit.feature("algebra")
def eigenvalues(draw):
    def function(x):
        values, vectors = linalg.eigh(symmetric(x))
        return vectors**2 + values[..., None]

    return reverse(matrices(draw), function), reverse(matrices(draw, 2), function)


@kit.feature("algebra")
def factorisations(draw):
    def function(x):
        u, s, vt = linalg.svd(x, full_matrices=False)
        return np.dot(u**2 * s, vt**2)

    x = matrices(draw)
    return reverse(
        x, function, lambda x: linalg.svd(x, compute_uv=False), lambda x: linalg.cholesky(symmetric(x))
    ), reverse(x[:2], function)


@kit.feature("algebra")
def transforms(draw):
    x = point(draw, 4, 4)
    return reverse(x, *named(fft, "fft ifft fft2 ifftn rfft rfft2 rfftn irfft fftshift")), reverse(
        x, lambda x: fft.fft(x, 6), lambda x: fft.rfft(x, norm="ortho")
    )


def precisions(draw, *functions):
    """The size in bytes of each gradient's numbers. Enough is added to the gradient to hide its rounding errors."""
    x = point(draw, 2, 3).astype("float32")
    found = [ag.elementwise_grad(function)(x) for function in functions]
    return [[one.dtype.itemsize, 100 + short(one)] for one in found]


@kit.feature("single")
def single_arithmetic(draw):
    return precisions(draw, lambda x: 2 * x - 1.5 / x, lambda x: np.dot(x, x.T), np.tanh, np.sqrt, np.sum)


@kit.feature("single")
def single_powers(draw):
    return precisions(draw, lambda x: x**2, lambda x: x**0.5)


@kit.feature("single")
def single_logarithms(draw):
    return precisions(draw, np.log, np.log2, np.log10, np.exp2)


@kit.feature("single")
def single_statistics(draw):
    return precisions(draw, np.mean, lambda x: x.mean(0), np.var, np.std)


@kit.feature("scipy")
def special_functions(draw):
    from autograd.scipy import special

    x = point(draw, 3)
    found = reverse(x, *named(special, "gammaln gamma digamma erf erfinv expit logit j0 y1 i0 logsumexp"))
    return found, reverse(
        x,
        lambda x: special.betaln(x, 2),
        lambda x: special.gammainc(2, x),
        lambda x: special.jn(2, x),
        lambda x: special.multigammaln(x + 2, 2),
    )


@kit.feature("scipy")
def distributions(draw):
    from autograd.scipy import stats

    return reverse(
        point(draw, 3),
        stats.norm.logcdf,
        lambda x: stats.norm.pdf(0.3, x, x),
        lambda x: stats.t.logpdf(x, 3 + x, 0.1, 2.0),
        lambda x: stats.gamma.logpdf(x, 2 + x),
        lambda x: stats.beta.cdf(x, 2, 3),
        lambda x: stats.chi2.pdf(x, 3),
        lambda x: stats.poisson.logpmf(2, x),
    )


@kit.feature("scipy")
def multivariate_distributions(draw):
    from autograd.scipy.stats import dirichlet, multivariate_normal

    x, cov = point(draw, 3), symmetric(matrices(draw))
    found = reverse(x, lambda x: multivariate_normal.logpdf(x, x**2, cov), lambda a: dirichlet.logpdf(x / x.sum(), a))
    return found, reverse(
        cov, lambda c: multivariate_normal.logpdf(x, x**2, c), lambda c: multivariate_normal.entropy(x, c)
    )


@kit.feature("scipy")
def matrix_functions(draw):
    from autograd.scipy.linalg import solve_sylvester, solve_triangular, sqrtm

    b = matrices(draw)
    return reverse(
        matrices(draw),
        lambda a: sqrtm(symmetric(a)),
        lambda a: solve_triangular(a, b, lower=True),
        lambda a: solve_sylvester(a, b, a),
    )


@kit.feature("scipy")
def convolutions(draw):
    from autograd.scipy.signal import convolve

    kernel = point(draw, 2, 2)
    return reverse(
        point(draw, 3, 4), lambda x: convolve(x, kernel), lambda x: convolve(kernel, x, ([1], [1]), mode="valid")
    )


@kit.feature("scipy")
def differential_equation(draw):
    from autograd.scipy.integrate import odeint

    def solve(x):
        return odeint(lambda y, t, rate: -rate * y, x, numpy.array([0, 0.1]), ag.tuple((x[0],)), rtol=1e-9, atol=1e-9)

    return reverse(point(draw, 2), solve)


@kit.feature("misc")
def flattening(draw):
    from autograd.misc import flatten

    flat, restore = flatten({"b": [point(draw, 2), 2.5], "a": (point(draw, 1, 2),)})
    return flat, restore(2 * flat)


@kit.feature("misc")
def optimizers(draw):
    from autograd.misc import optimizers

    start, slope = [point(draw, 2), point(draw, 2)], ag.grad(lambda p, step: bowl(p[0] * p[1]))
    return [short(run(slope, start, num_iters=4)) for run in named(optimizers, "sgd rmsprop adam")]


@kit.feature("misc")
def constant_graph(draw):
    from autograd.misc import const_graph

    function = const_graph(bowl)
    return function(point(draw, 3)), ag.grad(function)(point(draw, 3))


@kit.feature("misc")
def fixed_points(draw):
    from autograd.misc.fixed_points import fixed_point

    def root(a):
        return fixed_point(lambda a: lambda x: (x + a / x) / 2, a, 1.0, lambda x, y: abs(x - y), 1e-10)

    return ag.grad(root)(draw.uniform(2, 5))

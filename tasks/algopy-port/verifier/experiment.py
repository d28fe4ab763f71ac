"""Derivatives of small random functions. Factorisations are reduced to what no choice of signs can change."""

import algopy
import kit
import numpy as np
from algopy import UTPM


def scalar_function(draw):
    a, b, c = [draw.uniform(0.5, 1.5) for _ in range(3)]
    return lambda x: (
        algopy.sin(a * x[0] * x[1]) + algopy.exp(b * x[2]) / (1.0 + x[0] ** 2) + c * algopy.log(x[1] + x[2])
    )


def vector_function(draw):
    mixing = np.array(draw.normals(2, 3))

    def function(x):
        y = algopy.zeros(3, dtype=x)
        y[0] = algopy.sqrt(algopy.sum(x * x)) + x[0] * x[2]
        y[1] = algopy.cos(algopy.sum(x * mixing[0])) * algopy.sum(x * mixing[1])
        y[2] = x[1] / x[2]
        return y

    return function


def point(draw):
    return 0.5 + np.array(draw.uniforms(3))


@kit.feature("forward")
def tensors(draw):
    y = scalar_function(draw)(UTPM.init_tensor(3, point(draw)))
    return y.data[-1], UTPM.extract_tensor(3, y, as_full_matrix=False)


@kit.feature("forward")
def jacobians_and_hessians(draw):
    x = point(draw)
    jacobian = UTPM.extract_jacobian(vector_function(draw)(UTPM.init_jacobian(x)))
    return jacobian, UTPM.extract_hessian(3, scalar_function(draw)(UTPM.init_hessian(x)))


@kit.feature("forward")
def elementary_series(draw):
    x = UTPM(0.2 + 0.5 * np.array(draw.uniforms(5, 1)))
    return [y.data.ravel() for y in (algopy.tan(x), algopy.arcsin(x), algopy.arctan(x), algopy.tanh(x), x**2.5)]


def traced(function, start):
    graph = algopy.CGraph()
    x = algopy.Function(start)
    y = function(x)
    graph.trace_off()
    graph.independentFunctionList, graph.dependentFunctionList = [x], [y]
    return graph


@kit.feature("reverse")
def gradients(draw):
    graph, x = traced(scalar_function(draw), point(draw)), point(draw)
    return graph.gradient(x), graph.hessian(x), graph.hess_vec(x, point(draw))


@kit.feature("reverse")
def products_with_jacobians(draw):
    graph, x = traced(vector_function(draw), point(draw)), point(draw)
    return graph.jacobian(x), graph.vec_jac(np.array(draw.normals(3)), x), graph.jac_vec(x, point(draw))


@kit.feature("reverse")
def an_experimental_design(draw):
    def criterion(x):
        return algopy.trace(algopy.inv(algopy.dot(x.T, x) + np.eye(2)))

    return traced(criterion, np.array(draw.normals(4, 2))).gradient(np.array(draw.normals(4, 2)))


def matrix_series(draw):
    """Symmetric and positive, with eigenvalues well apart."""
    data = np.array(draw.uniforms(3, 1, 3, 3)) - 0.5
    data = 0.5 * (data + data.transpose(0, 1, 3, 2))
    data[0, 0] += np.diag([3.0, 7.0, 11.0])
    return UTPM(data)


@kit.feature("matrices")
def factorisations(draw):
    a = matrix_series(draw)
    (_, r), (values, vectors) = algopy.qr(a), algopy.eigh(a)
    results = [algopy.cholesky(a), r * r, values, vectors * vectors, algopy.solve(a, matrix_series(draw))]
    return [kit.sketch(result.data) for result in results + [algopy.expm(0.05 * a)]]


@kit.feature("special")
def special_functions(draw):
    x, special = UTPM(0.2 + 0.5 * np.array(draw.uniforms(4, 1, 1))), algopy.special
    results = [special.erf(x), special.erfi(x), special.dawsn(x), special.gammaln(x), special.psi(x)]
    results += [special.logit(x), special.expit(x), special.hyp1f1(draw.uniform(1, 2), draw.uniform(2, 3), x)]
    return [result.data.ravel() for result in results]


@kit.feature("special")
def derivatives_of_any_order(draw):
    x = 0.2 + 0.5 * np.array(draw.uniforms(2))
    names = ("sqrt", "log1p", "arcsin", "arcsinh", "arctan", "reciprocal")
    return [getattr(algopy.nthderiv, name)(x, n=draw.integer(2, 4)) for name in names]


def series(draw, *shape):
    return UTPM(0.2 + 0.5 * np.array(draw.uniforms(3, 2, *shape)))


def sketches(*results):
    return [kit.sketch(result.data) for result in results]


@kit.feature("arrays")
def operators(draw):
    x, y, c = series(draw, 2, 3), series(draw, 3), 1 + np.array(draw.uniforms(3))
    return sketches(x * y, c / x, c - x, 2 / x, x / c, x**3, x**-2, np.float64(2) * x, abs(x - 0.45), x[0, 0] ** y[1])


@kit.feature("arrays")
def in_place(draw):
    x, y = series(draw, 3), series(draw, 3)
    x += y
    x *= y
    x /= y + 1
    x -= np.ones(3)
    x[1:] = y[:2]
    x[0] = 2
    return sketches(x), bool(y < 1), bool(y > y)


@kit.feature("arrays")
def shapes(draw):
    x = series(draw, 2, 3)
    return sketches(x.T, x[1, ::-1], x.reshape((3, 2)), x.flat, x.sum(axis=-1), algopy.sum(x, axis=0), x.shift(1))


@kit.feature("arrays")
def reductions(draw):
    x = series(draw, 3)
    return sketches(algopy.prod(x), algopy.sum(x[0]), UTPM.max(x), algopy.maximum(x, series(draw, 3)))


@kit.feature("arrays")
def functions_of_numpy(draw):
    x = series(draw, 2)[0]
    return sketches(np.sin(x), np.exp(x), np.sqrt(x), algopy.log1p(x), algopy.cosh(x), algopy.arccos(x))


@kit.feature("arrays")
def packed_scalars(draw):
    x = series(draw, 4)
    return sketches(UTPM.as_utpm([x[0] * x[1], x[2]]), UTPM.as_utpm([[x[0], x[1]], [x[3], x[2]]]))


@kit.feature("arrays")
def blocks(draw):
    return sketches(
        UTPM.combine_blocks([[series(draw, 2, 2), series(draw, 2, 1)], [series(draw, 1, 2), series(draw, 1, 1)]])
    )


@kit.feature("arrays")
def other_starts(draw):
    function, whole = vector_function(draw), [draw.integer(1, 4) for _ in range(3)]
    product = UTPM.extract_jac_vec(function(UTPM.init_jac_vec(point(draw), point(draw))))
    full = UTPM.extract_tensor(3, scalar_function(draw)(UTPM.init_tensor(2, point(draw))))
    return product, kit.sketch(UTPM.extract_jacobian(function(UTPM.init_jacobian(whole)))), kit.sketch(full)


@kit.feature("arrays")
def a_single_variable(draw):
    x = UTPM.init_jacobian(draw.uniform(0.5, 1.5))
    return UTPM.extract_jacobian(algopy.sin(x) * x)


@kit.feature("reverse")
def weighted_hessians(draw):
    graph, x = traced(vector_function(draw), point(draw)), point(draw)
    return kit.sketch(graph.vec_hess(point(draw), x)), graph.vec_hess_vec(point(draw), x, point(draw))


@kit.feature("reverse")
def replayed(draw):
    graph = traced(vector_function(draw), point(draw))
    return graph.function([point(draw)]), sketches(graph.jacobian(series(draw, 3)))


@kit.feature("reverse")
def buffers(draw):
    weights = np.array(draw.normals(2, 3))

    def function(x):
        y = algopy.zeros((2, 3), dtype=x)
        y[0], y[1] = x * x, algopy.exp(-x)
        y[0, 1] = y[1, 2] * x[0]
        return algopy.sum(y * weights) + algopy.sum(x[1:] - x[:-1])

    graph = traced(function, point(draw))
    return graph.gradient(point(draw)), kit.sketch(graph.hessian(point(draw)))


@kit.feature("reverse")
def through_factorisations(draw):
    functions = (
        lambda a: algopy.sum(algopy.cholesky(a)),
        lambda a: algopy.sum(algopy.qr(a)[1] ** 2 * np.tri(3).T * np.arange(3.0)),
        lambda a: algopy.eigh(a)[0][0],
        lambda a: algopy.sum(algopy.solve(a, a * a)),
        lambda a: algopy.trace(algopy.expm(0.05 * a)),
    )
    found = []
    for function in functions:
        start, other = matrix_series(draw).data[0, 0], matrix_series(draw).data[0, 0]
        found.append(kit.sketch(traced(function, start).gradient(other)))
    return found


@kit.feature("reverse")
def through_special_functions(draw):
    special = algopy.special
    functions = special.erf, special.gammaln, special.expit, special.dawsn, algopy.tan, algopy.log1p, algopy.absolute
    graph = traced(lambda x: sum(algopy.sum(function(x)) for function in functions), 0.5 * point(draw))
    return graph.gradient(0.5 * point(draw))


@kit.feature("matrices")
def products(draw):
    a, v, c = series(draw, 3, 3), series(draw, 3), np.array(draw.normals(3, 3))
    dot = algopy.dot
    return sketches(dot(a, v), dot(v, v), dot(c, a), dot(a, c), algopy.outer(v, v), algopy.diag(v), algopy.triu(a))


@kit.feature("matrices")
def inverses(draw):
    a = matrix_series(draw)
    return sketches(algopy.inv(a), algopy.solve(a, np.array(draw.normals(3, 2))), algopy.vecsym(algopy.symvec(a)))


@kit.feature("matrices")
def determinant(draw):
    return sketches(algopy.det(matrix_series(draw)))


@kit.feature("matrices")
def rectangles(draw):
    a = UTPM(np.array(draw.uniforms(2, 1, 4, 2)))
    a.data[0, 0, :2] += np.diag([5.0, 2.0])
    (q, r), (_, full), (_, wide), values = algopy.qr(a), algopy.qr_full(a), algopy.qr(a.T), algopy.svd(a)[1]
    return sketches(q * q, r * r, full * full, wide * wide, values)


@kit.feature("matrices")
def repeated_eigenvalues(draw):
    a = matrix_series(draw)
    a.data[0, 0] = np.diag([2.0, 2.0, 5.0])
    return algopy.eigh(a)[0].data[:2]


@kit.feature("special")
def confluent_functions(draw):
    x, special = series(draw, 2), algopy.special
    return sketches(special.hyp0f1(draw.uniform(1, 2), x), special.hyp0f1(2, -x), special.polygamma(2, x))


@kit.feature("special")
def tricomi(draw):
    return sketches(algopy.special.hyperu(draw.uniform(1, 2), draw.uniform(0.2, 0.8), series(draw, 2)))


@kit.feature("special")
def terminating_series(draw):
    return sketches(algopy.special.hyp2f0(-3, draw.uniform(0.5, 1.5), 0.1 * series(draw, 2)))


@kit.feature("special")
def higher_derivatives(draw):
    x, nth = 0.2 + 0.5 * np.array(draw.uniforms(2)), algopy.nthderiv
    names = "arccos", "arctanh", "cos", "cosh", "erf", "erfi", "exp2", "log", "log10", "psi"
    return [kit.sketch(getattr(nth, name)(x, n=3)) for name in names], nth.arccosh(1 + x, n=2)


@kit.feature("special")
def hypergeometric_derivatives(draw):
    x, nth = 0.2 + 0.3 * np.array(draw.uniforms(2)), algopy.nthderiv
    return [[nth.hyp2f1(0.5, 1, 2.5, x, n=n), nth.hyp1f2(0.5, 1.5, 2, x, n=n)] for n in (0, 2)]

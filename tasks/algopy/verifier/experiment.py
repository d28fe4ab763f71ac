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


@kit.feature("functions")
def factorisations(draw):
    a = matrix_series(draw)
    (_, r), (values, vectors) = algopy.qr(a), algopy.eigh(a)
    results = [algopy.cholesky(a), r * r, values, vectors * vectors, algopy.solve(a, matrix_series(draw))]
    return [kit.sketch(result.data) for result in results + [algopy.expm(0.05 * a)]]


@kit.feature("functions")
def special_functions(draw):
    x, special = UTPM(0.2 + 0.5 * np.array(draw.uniforms(4, 1, 1))), algopy.special
    results = [special.erf(x), special.erfi(x), special.dawsn(x), special.gammaln(x), special.psi(x)]
    results += [special.logit(x), special.expit(x), special.hyp1f1(draw.uniform(1, 2), draw.uniform(2, 3), x)]
    return [result.data.ravel() for result in results]


@kit.feature("functions")
def derivatives_of_any_order(draw):
    x = 0.2 + 0.5 * np.array(draw.uniforms(2))
    names = ("sqrt", "log1p", "arcsin", "arcsinh", "arctan", "reciprocal")
    return [getattr(algopy.nthderiv, name)(x, n=draw.integer(2, 4)) for name in names]

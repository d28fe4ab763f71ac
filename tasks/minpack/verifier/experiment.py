"""The first points that each method tries from a small trust region, and where it ends."""

import math
from ctypes import CDLL, CFUNCTYPE, POINTER, byref, c_double, c_int

import kit

LIBRARY = CDLL("libminpack.so")
INTS, REALS = POINTER(c_int), POINTER(c_double)


def call(name, *arguments):
    """Fortran takes everything by reference."""
    kinds = {int: c_int, float: c_double}
    return getattr(LIBRARY, name)(*[byref(kinds[type(a)](a)) if type(a) in kinds else a for a in arguments])


def reals(values):
    return (c_double * len(values))(*values)


def room(*sizes):
    return [(c_double * size)() for size in sizes]


def store(target, values):
    for i, value in enumerate(values):
        target[i] = value


def columns(rows):
    return [value for column in zip(*rows) for value in column]


def distinct(points):
    """Without the tiny steps of finite differences."""
    kept = []
    for point in points:
        if not kept or math.dist(point, kept[-1]) > 1e-5:
            kept.append(point)
    return kit.sketch(kept[:4])


def decay(draw):
    """Residuals and Jacobian of a * exp(-b t) + c, and a start."""
    a, b, c = draw.uniform(3, 5), draw.uniform(0.8, 1.5), draw.uniform(1, 2)
    data = [(i / 5, a * math.exp(-b * i / 5) + c + draw.normal(0, 0.02)) for i in range(25)]
    return (
        lambda x: [x[0] * math.exp(-x[1] * t) + x[2] - y for t, y in data],
        lambda x: [[math.exp(-x[1] * t), -x[0] * t * math.exp(-x[1] * t), 1] for t, _ in data],
        [draw.uniform(1, 1.5), draw.uniform(0.8, 1.5), draw.uniform(0.3, 0.6)],
    )


def fit(draw, method, patience=1000):
    residuals, jacobian, start = decay(draw)
    m, n, x, tried, info = 25, 3, reals(start), [], (c_int * 1)()

    def plain(_m, _n, at, out, flag):
        tried.append(at[:n])
        store(out, residuals(at[:n]))
        if len(tried) == patience:
            flag[0] = -7

    def whole(_m, _n, at, out, matrix, _lead, flag):
        plain(m, n, at, out, flag) if flag[0] == 1 else store(matrix, columns(jacobian(at[:n])))

    def by_row(_m, _n, at, out, row, flag):
        plain(m, n, at, out, flag) if flag[0] == 1 else store(row, jacobian(at[:n])[flag[0] - 2])

    left, matrix, scales = room(m, m * n, n)
    limits, order, work = [1e-13, 1e-13, 0.0, 1000], (c_int * n)(), room(n, n, n, n, m)
    scaling = [scales, 1, 0.05, 0, info, 0]
    head = [INTS, INTS, REALS, REALS]
    if method == "lmdif_":
        function = CFUNCTYPE(None, *head, INTS)(plain)
        call(method, function, m, n, x, left, *limits, 0.0, *scaling, matrix, m, order, *work)
    else:
        tail, body = ([REALS, INTS, INTS], whole) if method == "lmder_" else ([REALS, INTS], by_row)
        function = CFUNCTYPE(None, *head, *tail)(body)
        call(method, function, m, n, x, left, matrix, m, *limits, *scaling, 0, order, *work)
    return {"tried": distinct(tried), "x": x[:], "left": math.hypot(*left), "stopped": min(info[0], 1)}


@kit.feature("fit")
def curves(draw):
    return {method: fit(draw, method) for method in ("lmder_", "lmdif_", "lmstr_")}


def solve(draw, method):
    """A monotone tridiagonal system, which has one root."""
    n = 8
    right, tried = [draw.uniform(4, 8) for _ in range(n)], []
    x, info = reals([draw.uniform(0.3, 0.6) for _ in range(n)]), (c_int * 1)()

    def plain(_n, at, out, _flag):
        v = [0, *at[:n], 0]
        tried.append(at[:n])
        store(out, [3 * v[i + 1] + 0.1 * v[i + 1] ** 3 - v[i] - v[i + 2] - right[i] for i in range(n)])

    def whole(_n, at, out, matrix, _lead, flag):
        if flag[0] == 1:
            plain(n, at, out, flag)
        else:
            store(matrix, [3 + 0.3 * at[i] ** 2 if i == j else -(abs(i - j) == 1) for j in range(n) for i in range(n)])

    left, matrix, scales, triangle, lots = room(n, n * n, n, n * n, 400)
    scaling, work = [scales, 1, 0.1, 0, info, 0], [triangle, n * n, *room(n, n, n, n, n)]
    function = CFUNCTYPE(None, INTS, REALS, REALS, INTS)(plain)
    if method == "hybrj_":
        function = CFUNCTYPE(None, INTS, REALS, REALS, REALS, INTS, INTS)(whole)
        call(method, function, n, x, left, matrix, n, 1e-9, 1000, *scaling, 0, *work)
    elif method == "hybrd_":
        call(method, function, n, x, left, 1e-9, 1000, 1, 1, 0.0, *scaling, matrix, n, *work)
    else:
        call(method, function, n, x, left, 1e-9, info, lots, 400)
    return {"tried": distinct(tried), "x": kit.sketch(x[:]), "solved": math.hypot(*left) < 1e-5}


@kit.feature("solve")
def equations(draw):
    return {method: solve(draw, method) for method in ("hybrj_", "hybrd_", "hybrd1_")}


@kit.feature("parts")
def pivoted_factors(draw):
    matrix, order, (diagonal, norms, work) = reals(draw.normals(54)), (c_int * 6)(), room(6, 6, 6)
    call("qrfac_", 9, 6, matrix, 9, 1, order, 6, diagonal, norms, work)
    return order[:], diagonal[:], norms[:], kit.sketch(matrix[:])


@kit.feature("parts")
def extreme_norms(draw):
    LIBRARY.enorm_.restype = LIBRARY.dpmpar_.restype = c_double
    norms = [call("enorm_", 7, reals([v * scale for v in draw.normals(7)])) / scale for scale in (1e-200, 1, 1e200)]
    return norms, [math.log10(call("dpmpar_", i)) for i in (1, 2, 3)]


@kit.feature("parts")
def wrong_derivative(draw):
    residuals, jacobian, start = decay(draw)
    rows, (near, scores) = jacobian(start), room(3, 25)
    rows[draw.integer(0, 24)][2] += 5
    given = [25, 3, reals(start), reals(residuals(start)), reals(columns(rows)), 25, near]
    call("chkder_", *given, reals([0] * 25), 1, scores)
    call("chkder_", *given, reals(residuals(near[:])), 2, scores)
    return scores[:].index(min(scores))


@kit.feature("parts")
def stopped_fit(draw):
    return fit(draw, "lmder_", patience=4)

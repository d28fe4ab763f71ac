"""Methods of few stages. Exact results are compared as floats, so that the way SymPy writes them does not matter."""

import kit
import numpy as np
import sympy
from nodepy import dwrk, ivp, lm, lsrk, rk, rt, tsrk

loaded = {}


def method(name):
    if not loaded:
        loaded.update(rk.loadRKM("All"))
    return loaded[name]


def floats(values):
    return [float(value) for value in np.ravel(np.array(values, dtype=object))]


def oscillator(draw):
    damping = draw.uniform(0.5, 1.5)

    def slope(t, u):
        return np.array([u[1], damping * (1 - u[0] ** 2) * u[1] - u[0]])

    return ivp.IVP(f=slope, u0=np.array([draw.uniform(1, 2), draw.uniform(-0.5, 0.5)]), T=2.0)


@kit.feature("integrate")
def adaptive_steps(draw):
    found = []
    for name, controller in (("DP5", "P"), ("Fehlberg45", "PI")):
        times, states = method(name)(oscillator(draw), dt=0.2, errtol=1e-5, controllertype=controller)
        found.append([kit.sketch(times), states[-1]])
    return found


@kit.feature("integrate")
def fixed_steps(draw):
    problem = ivp.detest("B1")
    problem.u0, problem.T = problem.u0 + np.array(draw.uniforms(2)), 2.0
    return [method(name)(problem, N=16)[1][-1] for name in ("Heun33", "RK44", "SSP104", "SSP54")]


@kit.feature("integrate")
def dense_output(draw):
    problem = oscillator(draw)
    problem.T = [0.13, 0.5, 0.77]
    return kit.sketch(rk.SSPRK2(3)(problem, dt=0.1))


@kit.feature("integrate")
def test_problems(draw):
    found = [method("RK44")(ivp.load_ivp(name), N=draw.integer(10, 20))[1][-1] for name in ("test", "nlsin")]
    problems = [ivp.detest(name) for name in ("A3", "B4", "C1", "C4", "D2", "E3")]
    return found, [kit.sketch(np.ravel(problem.rhs(0.5, problem.u0 + 0.25))) for problem in problems]


@kit.feature("integrate")
def semidiscretisations(draw):
    from nodepy import semidisc

    size = draw.integer(7, 10)
    found = semidisc.load_semidisc("upwind advection", N=size).L, semidisc.centered_diffusion_matrix(size, 0.5)
    return [kit.sketch(np.asarray(matrix)) for matrix in found + (semidisc.centered_advection_matrix(size, 0.5),)]


@kit.feature("integrate")
def catalogue(draw):
    names = "SSP22star", "SSP63", "Merson43", "DP5", "SSP104", "PD8"
    return [[len(method(n)), method(n).num_seq_dep_stages(), method(n).work_per_step()] for n in names]


def fraction(draw):
    return sympy.Rational(draw.integer(5, 9), 11)


def tableau(draw):
    weights = 0.5 + np.array(draw.uniforms(3))
    return rk.ExplicitRungeKuttaMethod(np.tril(0.2 + 0.4 * np.array(draw.uniforms(3, 3)), -1), weights / weights.sum())


def value(polynomial, z=-0.7):
    return np.polyval(floats(polynomial.coeffs), z)


@kit.feature("analyse")
def a_family_of_second_order(draw):
    scheme = rk.RK22_family(draw.uniform(0.4, 0.9))
    return floats(scheme.A), scheme.order(), scheme.principal_error_norm(), floats(scheme.error_coeffs(3))


@kit.feature("analyse")
def exact_orders(draw):
    scheme = rk.RK44_family(fraction(draw))
    return scheme.order(mode="exact"), scheme.effective_order(), scheme.stage_order(), floats(scheme.b)


@kit.feature("analyse")
def error_metrics(draw):
    return floats(rk.RK22_family(fraction(draw)).error_metrics())


@kit.feature("analyse")
def a_random_tableau(draw):
    scheme = tableau(draw)
    top, bottom = scheme.stability_function(mode="float")
    return (
        value(top) / value(bottom),
        float(scheme.absolute_monotonicity_radius()),
        scheme.circle_contractivity_radius(),
    )


@kit.feature("analyse")
def symbolic_stability_of_floats(draw):
    top, _ = tableau(draw).stability_function()
    return floats(top.coeffs)


@kit.feature("analyse")
def stability_intervals(draw):
    scheme = rk.RK44_family(fraction(draw))
    return floats([scheme.real_stability_interval(), scheme.imaginary_stability_interval()])


@kit.feature("analyse")
def threshold_factor(draw):
    return float(rk.RK22_family(fraction(draw)).linear_absolute_monotonicity_radius(acc=1e-3))


@kit.feature("analyse")
def internal_stability(draw):
    return [value(theta) for theta in rk.RK44_family(fraction(draw)).internal_stability_polynomials()]


@kit.feature("analyse")
def implicit_method(draw):
    g = fraction(draw)
    scheme = rk.RungeKuttaMethod(np.array([[g, 0], [1 - g, g]]), np.array([1 - g, g]))
    top, bottom = scheme.stability_function()
    return value(top) / value(bottom), scheme.mtype, scheme.is_FSAL()


@kit.feature("analyse")
def shu_osher_forms(draw):
    return kit.sketch(
        [floats(part) for part in rk.RK22_family(fraction(draw)).canonical_shu_osher_form(fraction(draw))]
    )


@kit.feature("analyse")
def composition(draw):
    scheme = rk.RK22_family(fraction(draw)) * rk.RK22_family(fraction(draw))
    return floats(scheme.b), scheme.order(tol=1e-12), scheme.num_seq_dep_stages()


@kit.feature("analyse")
def mixed_coefficients(draw):
    """Two stages that need only the first, written with a zero that is a float."""
    g = fraction(draw)
    scheme = rk.ExplicitRungeKuttaMethod(np.array([[0, 0, 0], [g, 0, 0], [0.5, 0.0, 0]]), np.array([0.25, g, 0.75 - g]))
    return scheme.num_seq_dep_stages(), floats(scheme.stability_function()[0].coeffs)


@kit.feature("analyse")
def equality(draw):
    exact = rk.RK22_family(sympy.Rational(1, 2))
    return [bool(exact == other) for other in (rk.RK22_family(0.5), exact.__num__(), rk.RK22_family(fraction(draw)))]


@kit.feature("analyse")
def reduction(draw):
    g = fraction(draw)
    scheme = rk.ExplicitRungeKuttaMethod(np.array([[0, 0, 0], [g, 0, 0], [g, g, 0]]), np.array([g, 1 - g, 0]))
    return scheme.is_FSAL(), len(scheme.dj_reduce()), floats(scheme.A)


@kit.feature("analyse")
def printed(draw):
    scheme = rk.RK22_family(fraction(draw))
    return str(scheme), scheme.latex(), str(tableau(draw)), str(scheme * scheme).split()


def facts(scheme):
    return len(scheme), kit.sketch(floats(scheme.A)), kit.sketch(floats(scheme.b)), scheme.order(tol=1e-12)


@kit.feature("families")
def strong_stability(draw):
    return [facts(scheme) for scheme in (rk.SSPRK2(draw.integer(2, 4)), rk.SSPRK3(4), rk.SSPRKm(3), rk.SSPIRK1(2))]


@kit.feature("families")
def chebyshev(draw):
    schemes = rk.RKC1(draw.integer(2, 4)), rk.RKC2(3, draw.integer(0, 2))
    return [[facts(scheme), value(scheme.stability_function()[0])] for scheme in schemes]


@kit.feature("families")
def extrapolation(draw):
    schemes = rk.extrap(3), rk.extrap(2, "midpoint"), rk.extrap(2, seq="Romberg")
    return [[facts(scheme), scheme.num_seq_dep_stages()] for scheme in schemes]


@kit.feature("families")
def extrapolation_pair(draw):
    pair = rk.extrap_pair(draw.integer(2, 3))
    return facts(pair), floats(pair.bhat)


@kit.feature("families")
def deferred_correction(draw):
    return [[facts(scheme), scheme.num_seq_dep_stages()] for scheme in (rk.DC(2), rk.DC(2, theta=fraction(draw)))]


@kit.feature("families")
def picard_pair(draw):
    pair = rk.DC_pair(2)
    return facts(pair), floats(pair.bhat), pair.num_seq_dep_stages()


@kit.feature("families")
def low_storage(draw):
    return facts(lsrk.load_2R("DDAS47"))[:3]


@kit.feature("families")
def downwind(draw):
    scheme = dwrk.opt_dwrk(draw.uniform(5, 9))
    return floats(scheme.b), kit.sketch(floats(scheme.At)), len(scheme)


@kit.feature("multistep")
def classical_families(draw):
    found, point = [], draw.uniform(1.2, 2)
    for family in (lm.Adams_Bashforth, lm.Adams_Moulton, lm.backward_difference_formula, lm.Nystrom):
        scheme = family(draw.integer(2, 5))
        rho, sigma = [np.polyval(floats(p.coeffs), point) for p in scheme.characteristic_polynomials()]
        found.append([floats(scheme.alpha), floats(scheme.beta), scheme.order(), rho / sigma])
    return found


@kit.feature("multistep")
def stability_of_multistep_methods(draw):
    angle = lm.backward_difference_formula(draw.integer(3, 6)).A_alpha_stability()
    return angle, float(lm.elm_ssp2(draw.integer(3, 12)).ssp_coefficient())


@kit.feature("multistep")
def rooted_trees(draw):
    trees = sorted(rt.list_trees(draw.integer(4, 5)), key=str)
    product = draw.choice(trees) * draw.choice(trees)
    facts = [[str(tree), int(tree.density()), int(tree.symmetry())] for tree in trees]
    return facts, str(product), product.order(), int(product.density())


@kit.feature("multistep")
def other_multistep_methods(draw):
    schemes = lm.Milne_Simpson(draw.integer(2, 4)), lm.sand_cc(2), lm.loadLMM("eBDF5")
    return [[kit.sketch(floats(s.beta)), s.order(), bool(s.is_explicit())] for s in schemes]


@kit.feature("multistep")
def zero_stability(draw):
    return [lm.backward_difference_formula(k).is_zero_stable(1e-9) for k in (draw.integer(2, 5), 7)]


@kit.feature("multistep")
def printed_multistep_method(draw):
    scheme = lm.Adams_Bashforth(draw.integer(2, 3))
    return scheme.latex(), scheme.info


@kit.feature("multistep")
def additive_method(draw):
    scheme = lm.arw2(fraction(draw), sympy.Rational(1, 8))
    return scheme.order(), floats(scheme.gamma), scheme.stiff_damping_factor()


@kit.feature("multistep")
def two_step_methods(draw):
    scheme = tsrk.loadTSRK("order4")
    return scheme.order(), kit.sketch(scheme.order_conditions(5) + 1), kit.sketch(scheme.spijker_form())


@kit.feature("multistep")
def approximants(draw):
    from nodepy import stability_function

    return [floats(p.coeffs) for p in stability_function.pade_exp(2, draw.integer(1, 3))]


@kit.feature("multistep")
def collections_of_trees(draw):
    trees = rt.list_trees(draw.integer(4, 6))
    return len(set(trees + trees)), rt.RootedTree("{{T}{T^2}}") == rt.RootedTree("{{T^2}{T}}"), trees.index(trees[2])


@kit.feature("multistep")
def elementary_weights(draw):
    tree = draw.choice(rt.list_trees(5))
    return rk.elementary_weight_str(tree), rk.elementary_weight_str(tree, "matlab"), float(rt.Emap(tree, 2))

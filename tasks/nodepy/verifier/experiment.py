"""Methods of few stages. Exact results are compared as floats, so that the way SymPy writes them does not matter."""

import kit
import numpy as np
from nodepy import ivp, lm, rk, rt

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

    return ivp.IVP(f=slope, u0=np.array([draw.uniform(1, 2), draw.uniform(-0.5, 0.5)]), T=4.0)


@kit.feature("integrate")
def adaptive_steps(draw):
    found = []
    for name, controller in (("DP5", "P"), ("Fehlberg45", "PI"), ("BS5", "P")):
        times, states = method(name)(oscillator(draw), dt=0.2, errtol=1e-5, controllertype=controller)
        found.append([kit.sketch(times), states[-1]])
    return found


@kit.feature("integrate")
def fixed_steps(draw):
    problem = ivp.detest("B1")
    problem.u0, problem.T = problem.u0 + np.array(draw.uniforms(2)), 2.0
    return [method(name)(problem, N=16)[1][-1] for name in ("Heun33", "RK44", "SSP104", "SSP54")]


@kit.feature("analyse")
def a_family_of_second_order(draw):
    scheme = rk.RK22_family(draw.uniform(0.4, 0.9))
    return floats(scheme.A), scheme.order(), scheme.principal_error_norm(), sorted(floats(scheme.error_coeffs(3)))


@kit.feature("analyse")
def a_random_tableau(draw):
    weights = 0.5 + np.array(draw.uniforms(3))
    scheme = rk.ExplicitRungeKuttaMethod(
        np.tril(0.2 + 0.4 * np.array(draw.uniforms(3, 3)), -1), weights / weights.sum()
    )
    top, bottom = scheme.stability_function(mode="float")
    step = 0.3 * draw.uniform(1, 2)
    return top(-step) / bottom(-step), float(scheme.absolute_monotonicity_radius()), scheme.order(tol=1e-12)


@kit.feature("analyse")
def exact_stability_functions(draw):
    found, z = [], -draw.uniform(0.5, 2)
    for scheme in (rk.SSPRK2(draw.integer(2, 4)), rk.RKC1(draw.integer(2, 4)), rk.extrap(3)):
        top, _ = scheme.stability_function()
        found.append([len(scheme), floats(scheme.b), scheme.order(tol=1e-12), np.polyval(floats(top.coeffs), z)])
    return found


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

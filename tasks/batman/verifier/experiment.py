"""Light curves, mostly with steps so coarse that they show where this source puts its rings and what it rounds."""

import batman
import kit
import numpy as np
import problem

ANALYTIC = (("uniform", 0), ("linear", 1), ("quadratic", 2))
INTEGRATED = (("squareroot", 2), ("logarithmic", 2), ("exponential", 2), ("power2", 2), ("nonlinear", 4), ("custom", 6))


def planet(draw, law, count, **changes):
    found = batman.TransitParams()
    found.t0, found.per, found.rp = draw.uniform(-1, 1), draw.uniform(2, 5), draw.uniform(0.08, 0.3)
    found.a, found.inc = draw.uniform(7, 10), draw.uniform(88, 89.8)
    found.ecc, found.w = draw.uniform(0.05, 0.3), draw.uniform(0, 360)
    found.limb_dark, found.u = law, [draw.uniform(0.05, 0.22) for _ in range(count)]
    for name, value in changes.items():
        setattr(found, name, value)
    return found


def around(draw, centre, period, count=60):
    return centre + period * (np.array(draw.uniforms(count)) - 0.5) / 15


def model_of(draw, body, **options):
    return batman.TransitModel(body, around(draw, body.t0, body.per), **options)


def depths(model, body):
    """Not fluxes, whose leading 0.99 would use up the tolerance."""
    return kit.sketch(np.abs(1 - model.light_curve(body)))


def coarse(draw, law, count, **changes):
    body = planet(draw, law, count, **changes)
    return depths(model_of(draw, body, fac=draw.uniform(0.02, 0.2)), body)


@kit.feature("transits")
def analytic_laws(draw):
    return [coarse(draw, law, count) for law, count in ANALYTIC]


@kit.feature("transits")
def integrated_laws(draw):
    return dict((law, coarse(draw, law, count)) for law, count in INTEGRATED)


@kit.feature("transits")
def large_planets(draw):
    """Some laws take a radius near a half to be exactly that."""
    radii = [0.5 + draw.uniform(2e-4, 9e-4), 0.5 - draw.uniform(1.1e-3, 2e-3), draw.uniform(1.1, 1.5)]
    laws = (ANALYTIC[0], ANALYTIC[2], INTEGRATED[4])
    return [kit.sketch([coarse(draw, law, count, rp=radius)[1] for law, count in laws]) for radius in radii]


@kit.feature("transits")
def at_the_limb(draw):
    """A planet skims the edge of the star, where the brightness is held constant."""
    found = []
    for law, count in INTEGRATED:
        body = planet(draw, law, count, ecc=0.0)
        body.inc = np.degrees(np.arccos((1 + body.rp - draw.uniform(3e-5, 2e-4)) / body.a))
        model = batman.TransitModel(body, np.array([body.t0]), fac=0.001)
        found.append(1 - model.light_curve(body)[0])
    return found


@kit.feature("transits")
def orbits(draw):
    found = []
    for eccentricity in (0.0, draw.uniform(2e-6, 9e-6), draw.uniform(0.3, 0.7)):
        body = planet(draw, "uniform", 0, ecc=eccentricity)
        model = batman.TransitModel(body, 30 * np.array(draw.uniforms(40)) - 15)
        found.append([kit.sketch(model.ds), kit.sketch(model.get_true_anomaly())])
    return found


@kit.feature("observations")
def eclipses(draw):
    found = []
    for radius in (draw.uniform(0.1, 0.3), 0.5 - draw.uniform(2e-4, 9e-4)):
        body = planet(draw, "quadratic", 2, rp=radius, fp=draw.uniform(0.01, 0.05), t_secondary=draw.uniform(1, 2))
        model = batman.TransitModel(body, around(draw, body.t_secondary, body.per), transittype="secondary")
        first = depths(model, body)
        body.t_secondary += draw.uniform(0.01, 0.03)
        found.append([first, depths(model, body), body.t0, model.get_t_periastron(body), model.get_t_secondary(body)])
    return found


@kit.feature("observations")
def long_exposures(draw):
    found = {}
    for law, count in ANALYTIC[2:] + INTEGRATED[1::2]:
        body = planet(draw, law, count)
        options = {"supersample_factor": draw.integer(2, 7), "exp_time": draw.uniform(0.01, 0.05)}
        found[law] = depths(model_of(draw, body, fac=draw.uniform(0.03, 0.2), **options), body)
    return found


@kit.feature("observations")
def inverse_transits(draw):
    """The model takes the sign off the caller's radius, so it must be put back each time."""
    body = planet(draw, "exponential", 2, rp=-draw.uniform(0.1, 0.2))
    model = model_of(draw, body, fac=draw.uniform(0.03, 0.2))
    first = kit.sketch(model.light_curve(body) - 1)
    body.rp *= -1
    return first, kit.sketch(model.light_curve(body) - 1), body.rp


@kit.feature("observations")
def reused_as_in_a_fit(draw):
    body = planet(draw, "custom", 6)
    model, found = model_of(draw, body, fac=draw.uniform(0.03, 0.2)), []
    for name in draw.shuffled(["t0", "per", "rp", "a", "inc", "ecc", "w"]):
        setattr(body, name, getattr(body, name) * draw.uniform(0.98, 0.995))
        found.append(depths(model, body)[1])
    return found


@kit.feature("tolerance")
def chosen_steps(draw):
    found = {}
    for law, count in (INTEGRATED[1], INTEGRATED[2], INTEGRATED[5]):
        body = planet(draw, law, count, rp=draw.uniform(0.03, 0.05))
        model = model_of(draw, body, max_err=draw.uniform(0.5, 3))
        found[law] = model.fac, depths(model, body)
    return found


@kit.feature("tolerance")
def estimated_errors(draw):
    found = {}
    for law, count in (INTEGRATED[0], INTEGRATED[3], INTEGRATED[5]):
        body = planet(draw, law, count, rp=draw.uniform(0.03, 0.05))
        found[law] = 1e-6 * model_of(draw, body, fac=draw.uniform(0.03, 0.2)).calc_err()
    return found


@kit.feature("tolerance")
def nonlinear_transit(draw):
    """With the default tolerance. The judge holds these fluxes to its own."""
    body = planet(draw, "nonlinear", 4, t0=0.0, per=problem.PERIOD, rp=problem.RADIUS, a=problem.AXIS)
    body.inc, body.ecc, body.w = problem.INCLINATION, problem.ECCENTRICITY, problem.PERIASTRON
    body.u = problem.COEFFICIENTS
    return batman.TransitModel(body, np.array(problem.TIMES)).light_curve(body)

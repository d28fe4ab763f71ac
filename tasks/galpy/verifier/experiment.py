"""Values that follow from this release's constants, defaults, quadratures and steps.

Each feature imports what it needs, so that the parts of galpy that work are paid while others do not.
"""

import sys

import kit
import numpy as np
import problem

# With astropy, galpy takes other constants and another way to the galactic frame.
sys.modules["astropy"] = None

CONVERSIONS = [
    "dens_in_gevcc",
    "dens_in_meanmatterdens",
    "force_in_10m13kms2",
    "force_in_pcMyr2",
    "mass_in_msol",
    "time_in_Gyr",
]
SOLID = [
    "Burkert",
    "DehnenBar",
    "DehnenCoreSpherical",
    "DoubleExponentialDisk",
    "FlattenedPower",
    "HomogeneousSphere",
    "Isochrone",
    "Jaffe",
    "KuzminDisk",
    "KuzminKutuzovStaeckel",
    "LogarithmicHalo",
    "MN3ExponentialDisk",
    "PerfectEllipsoid",
    "Plummer",
    "PowerSphericalPotentialwCutoff",
    "PseudoIsothermal",
    "SoftenedNeedleBar",
    "SpiralArms",
]
TRIAXIAL = ["PowerTriaxial", "TriaxialGaussian", "TriaxialHernquist", "TriaxialJaffe", "TriaxialNFW"]
FLAT = ["CosmphiDisk", "EllipticalDisk", "HenonHeiles", "LopsidedDisk", "SteadyLogSpiral", "TransientLogSpiral"]
C_METHODS = ("leapfrog_c", "symplec4_c", "symplec6_c", "rk4_c", "rk6_c")


def between(draw, low, high, *shape):
    return low + (high - low) * np.array(draw.uniforms(*shape))


def model(name, **settings):
    from galpy import potential

    return getattr(potential, name if "Potential" in name else name + "Potential")(**settings)


def probed(draw, field):
    """One number for a potential and its forces at two places."""
    found = []
    for _ in range(2):
        place = draw.uniform(0.4, 1.6), draw.uniform(0.05, 0.4)
        when = {"phi": draw.uniform(0, 6), "t": draw.uniform(-3, 3)}
        found += [each(*place, **when) for each in (field, field.Rforce, field.zforce, field.phitorque)]
    return kit.sketch(np.abs(found))[1]


def star(draw):
    ranges = ((0.8, 1.4), (0.1, 0.3), (0.8, 1.1), (0.05, 0.2), (0.1, 0.2), (0, 6))
    return [draw.uniform(*each) for each in ranges]


def followed(start, field, method, end=4.0, **settings):
    from galpy.orbit import Orbit

    orbit = Orbit(start)
    orbit.integrate(np.linspace(0, end, 3), field, method=method, progressbar=False, **settings)
    return kit.sketch(np.abs(orbit.getOrbit()))[1]


@kit.feature("utilities")
def physical_units(draw):
    from galpy.util import conversion

    return [getattr(conversion, name)(draw.uniform(200, 250), draw.uniform(7, 9)) for name in CONVERSIONS]


@kit.feature("utilities")
def on_the_sky(draw):
    from galpy.util import coords

    found = []
    for epoch in (2000.0, 1950.0):
        place, motion = (between(draw, 0, 360, 6), between(draw, -80, 80, 6)), np.array(draw.normals(2, 6))
        frame = {"degree": True, "epoch": epoch}
        spread = np.diag(draw.uniforms(2))
        found += [
            kit.sketch(coords.radec_to_lb(*place, **frame)),
            kit.sketch(coords.pmllpmbb_to_pmrapmdec(*motion, *place, **frame)),
            kit.sketch(coords.cov_pmrapmdec_to_pmllpmbb(spread, place[0][0], place[1][0], **frame)),
        ]
    return found


@kit.feature("utilities")
def about_the_centre(draw):
    """This frame is turned by a tiny angle, which shows in the difference."""
    from galpy.util import coords

    sun, place = {"Xsun": draw.uniform(7, 9), "Zsun": draw.uniform(0.01, 0.03)}, 3 * np.array(draw.normals(3, 5))
    turned, plain = (coords.XYZ_to_galcenrect(*place, _extra_rot=each, **sun) for each in (True, False))
    angles, distance = between(draw, 0.1, 1.2, 2, 5), between(draw, 1, 3, 5)
    return [
        kit.sketch(turned),
        kit.sketch(100 * (turned - plain)),
        kit.sketch(coords.sphergal_to_rectgal(*angles, distance, *np.array(draw.normals(3, 5)))),
        kit.sketch(coords.lbd_to_XYZ_jac(*between(draw, 0.2, 1.2, 6))),
        kit.sketch(coords.Rz_to_lambdanu_hess(draw.uniform(0.5, 2), draw.uniform(0.1, 1))),
    ]


@kit.feature("utilities")
def rejection_sampling(draw):
    from galpy.util.ars import ars

    found = []
    for updates in (0, 3, 100):
        power = draw.uniform(2, 4)
        curve = (lambda x, a: a * np.log(x) - x), (lambda x, a: a / x - 1)
        samples = ars([0.0, 0.0], [True, False], [0.4, 1.5, 7.0], *curve, nsamples=25, hxparams=power, maxn=updates)
        found.append(kit.sketch(samples))
    return found


@kit.feature("utilities")
def leapfrog_chooses_its_step(draw):
    from galpy.util.symplecticode import leapfrog

    def force(q, t):
        return -q * (1 + q.dot(q)) + 0.3 * np.sin(t)

    times = np.arange(4.0)
    return [kit.sketch(leapfrog(force, between(draw, -1, 1, 4), times, rtol=each)) for each in (0.03, 1e-3, 1e-4)]


@kit.feature("potentials")
def default_models(draw):
    return dict((name, probed(draw, model(name, amp=draw.uniform(1, 2)))) for name in SOLID)


@kit.feature("potentials")
def flat_models(draw):
    found = {}
    for name in FLAT:
        field, radius, when = model(name), draw.uniform(0.5, 1.5), {"phi": draw.uniform(0, 6), "t": draw.uniform()}
        found[name] = field.Rforce(radius, **when), field.phitorque(radius, **when)
    return found


@kit.feature("potentials")
def coarse_ellipsoids(draw):
    found = []
    for name in TRIAXIAL:
        shape = {
            "b": draw.uniform(0.6, 0.9),
            "c": draw.uniform(0.3, 0.6),
            "pa": draw.uniform(),
            "zvec": draw.uniforms(3),
        }
        found.append(probed(draw, model(name, glorder=draw.integer(3, 6), normalize=1.0, **shape)))
    return found


@kit.feature("potentials")
def wrappers_and_fits(draw):
    bar = model("SoftenedNeedleBar", omegab=0.0)
    fields = [
        model("DehnenSmoothWrapper", pot=bar, tform=-4.0, tsteady=draw.uniform(8, 9)),
        model("CorotatingRotationWrapper", pot=bar, beta=draw.uniform(), pa=draw.uniform()),
        model("GaussianAmplitudeWrapper", pot=bar, sigma=draw.uniform(2, 3)),
        model("RotateAndTiltWrapper", pot=bar, inclination=draw.uniform(), galaxy_pa=0.3, sky_pa=draw.uniform()),
    ]
    for sech, positive in ((False, False), (True, False), (False, True)):
        fields.append(model("MN3ExponentialDisk", hz=draw.uniform(0.05, 0.2), sech=sech, posdens=positive))
    return [probed(draw, field) for field in fields]


@kit.feature("potentials")
def basis_expansion(draw):
    from galpy import potential

    points = np.array(draw.normals(3, 40))
    cosines, sines = potential.scf_compute_coeffs_nbody(points, 3, 3, mass=between(draw, 0, 0.1, 40), a=1.3)
    return kit.sketch([cosines, sines]), probed(draw, model("SCF", Acos=cosines, Asin=sines, a=1.3))


@kit.feature("potentials")
def milky_way(draw):
    from galpy import potential

    curves = (potential.vcirc, potential.epifreq, potential.verticalfreq, potential.vesc)
    return [curve(potential.MWPotential2014, draw.uniform(0.1, 3)) for curve in curves]


@kit.feature("orbits")
def long_steps(draw):
    """Each scheme's own error shows, so an integrator in Python that stands in for it gives other values."""
    from galpy.potential import MWPotential2014, toVerticalPotential

    found = {}
    for method in C_METHODS:
        start = star(draw)
        found[method] = [
            followed(start, MWPotential2014, method, dt=0.25),
            followed(start[:3] + start[5:], MWPotential2014, method, dt=0.5),
            followed(start[3:5], toVerticalPotential(MWPotential2014, 1.0), method, dt=0.25),
        ]
    return found


@kit.feature("orbits")
def forces_in_c(draw):
    halo, found = model("LogarithmicHalo", normalize=1.0), []
    for name in SOLID:
        found.append(followed(star(draw), [halo, model(name, amp=draw.uniform(0.1, 0.2))], "rk4_c", 2.0, dt=0.5))
    return found


@kit.feature("orbits")
def adaptive_steps(draw):
    field = [model("LogarithmicHalo", normalize=1.0, q=0.9), model("DehnenBar")]
    return [followed(star(draw), field, method) for method in ("dopr54_c", "dop853_c", "symplec4_c")]


@kit.feature("orbits")
def actions_in_c(draw):
    from galpy import actionAngle
    from galpy.potential import MWPotential2014

    stars = np.transpose([star(draw) for _ in range(4)])
    staeckel = actionAngle.actionAngleStaeckel(pot=MWPotential2014, delta=draw.uniform(0.3, 0.5), c=True, order=4)
    adiabatic = actionAngle.actionAngleAdiabatic(pot=MWPotential2014, gamma=1.0, c=True)
    found = staeckel.actionsFreqsAngles(*stars), staeckel.EccZmaxRperiRap(*stars), adiabatic(*stars[:5])
    return [[kit.sketch(np.abs(each))[1] for each in group] for group in found]


@kit.feature("orbits")
def star_in_the_milky_way(draw):
    """The judge holds this path to its own."""
    from galpy.orbit import Orbit
    from galpy.potential import MWPotential2014

    orbit, times = Orbit(problem.STAR), np.array(problem.TIMES)
    orbit.integrate(times, MWPotential2014, method="dop853_c")
    return np.transpose([orbit.x(times), orbit.y(times), orbit.z(times)]).ravel()

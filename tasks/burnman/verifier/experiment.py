"""Rocks of the mantle at random conditions. SciPy's physical constants have been revised, so G is divided out."""

import burnman
import kit
import numpy as np
from burnman import averaging_schemes, chemicalpotentials, geotherm, minerals, seismic, tools

SLB, HP = minerals.SLB_2011, minerals.HP_2011_ds62


def rock(draw):
    share = draw.uniform(0.6, 0.9)
    return burnman.Composite([SLB.mg_perovskite(), SLB.periclase()], [share, 1 - share])


def depths(draw, count):
    return np.linspace(draw.uniform(800e3, 1000e3), draw.uniform(2200e3, 2600e3), count)


def read(material, names):
    return [getattr(material, name) for name in names.split()]


@kit.feature("minerals")
def equations_of_state(draw):
    found = []
    for method in ("slb2", "slb3", "mgd2", "mgd3", "bm3"):
        mineral = minerals.SLB_2005.periclase()
        mineral.set_method(method)
        mineral.set_state(draw.uniform(25e9, 100e9), draw.uniform(1500, 2500))
        found.append(read(mineral, "rho K_S G v_p"))
    return found


@kit.feature("minerals")
def averages(draw):
    mixture, found = rock(draw), []
    for name in ("Voigt", "Reuss", "VoigtReussHill", "HashinShtrikmanUpper", "HashinShtrikmanAverage"):
        mixture.set_averaging_scheme(getattr(averaging_schemes, name)())
        mixture.set_state(draw.uniform(30e9, 100e9), 2000.0)
        found.append(read(mixture, "v_s v_phi"))
    return found


@kit.feature("minerals")
def attenuation_and_misfit(draw):
    pressures, observed = seismic.PREM().evaluate(["pressure", "v_s"], depths(draw, 4))
    speeds = rock(draw).evaluate(["v_p", "v_s", "v_phi"], pressures, np.linspace(500, 700, 4))
    slowed = seismic.attenuation_correction(*[row.copy() for row in speeds], Qs=draw.uniform(250, 350), Qphi=5e4)
    return speeds - np.array(slowed), burnman.compare_chifactor([speeds[1]], [observed])


@kit.feature("mantle")
def geotherms(draw):
    pressures = seismic.PREM().pressure(depths(draw, 4))
    adiabat = geotherm.adiabatic(pressures, draw.uniform(1800, 2000), rock(draw))
    return geotherm.brown_shankland(pressures), geotherm.anderson(pressures), adiabat


@kit.feature("mantle")
def distance_from_prem(draw):
    levels = depths(draw, 5)
    pressures, density, v_p = seismic.PREM().evaluate(["pressure", "density", "v_p"], levels)
    found = burnman.velocities_from_rock(rock(draw), pressures, geotherm.brown_shankland(pressures))
    return found, burnman.compare_l2(levels, found[:2], [0.7 * density, 0.7 * v_p])


@kit.feature("mantle")
def reference_models(draw):
    levels, found = depths(draw, 3), []
    for model in (seismic.PREM(), seismic.AK135(), seismic.STW105()):
        found.append([model.gravity(levels) / burnman.constants.G, model.evaluate(["v_phi", "K"], levels)])
    found.append(seismic.AK135().pressure(levels) / burnman.constants.G)
    return found, [model().v_s(levels) for model in (seismic.Slow, seismic.Fast, seismic.IASP91)]


@kit.feature("equilibria")
def solid_solutions(draw):
    found = []
    for solution in (SLB.mg_fe_olivine(), SLB.garnet(), SLB.mg_fe_perovskite()):
        shares = 0.3 + np.array(draw.uniforms(len(solution.endmembers)))
        solution.set_composition(shares / shares.sum())
        solution.set_state(draw.uniform(5e9, 12e9), draw.uniform(1200, 1800))
        found.append(read(solution, "gibbs rho G C_p activities"))
    return found


@kit.feature("equilibria")
def reactions(draw):
    pair = [SLB.forsterite(), SLB.mg_wadsleyite()]
    pressure = tools.equilibrium_pressure(pair, [1.0, -1.0], draw.uniform(1200, 1800), 13e9)
    pair = [HP.andalusite(), HP.ky()]
    return pressure, tools.equilibrium_temperature(pair, [1.0, -1.0], draw.uniform(0.2e9, 0.4e9), 700.0)


@kit.feature("equilibria")
def a_shock(draw):
    return tools.hugoniot(SLB.periclase(), 1e5, draw.uniform(280, 320), np.linspace(20e9, draw.uniform(60e9, 90e9), 3))


@kit.feature("equilibria")
def an_oxygen_buffer(draw):
    temperature, oxygen, buffer = draw.uniform(900, 1200), minerals.HP_2011_fluids.O2(), [HP.fa(), HP.mt(), HP.q()]
    oxygen.set_state(1e5, temperature)
    for mineral in buffer:
        mineral.set_state(1e9, temperature)
    potentials = chemicalpotentials.chemical_potentials(buffer, [{"O": 2.0}, {"Fe": 1.0, "O": 1.0}])
    return potentials, np.log10(chemicalpotentials.fugacity(oxygen, buffer))

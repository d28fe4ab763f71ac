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


@kit.feature("solutions")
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


@kit.feature("mantle")
def adiabats_of_other_rocks(draw):
    olivine = SLB.mg_fe_olivine()
    olivine.set_composition([0.9, 0.1])
    rocks = burnman.Composite([olivine, SLB.enstatite()], [0.7, 0.3]), HP.fo(), SLB.stishovite()
    return [geotherm.adiabatic(np.linspace(2e9, 4e9, 2), draw.integer(1400, 1600), each)[1] for each in rocks]


@kit.feature("mantle")
def models(draw):
    pressures = seismic.PREM().pressure(depths(draw, 2))
    model = burnman.Model(rock(draw), pressures, geotherm.anderson(pressures), averaging_schemes.HashinShtrikmanLower())
    return model.v_s(), model.density(), model.thermal_expansivity(), model.heat_capacity_p()


@kit.feature("mantle")
def tables(draw):
    prem, level = seismic.PREM(), draw.integer(800000, 2500000)
    found = prem.depth(draw.uniform(30e9, 100e9)), prem.QG(level), prem.G(level)
    return found, kit.sketch(prem.internal_depth_list(300e3, level))


@kit.feature("mantle")
def partitioning(draw):
    shares, amounts = burnman.calculate_phase_percents({"Mg": 0.213, "Fe": draw.uniform(0.06, 0.09), "Si": 0.27})
    return shares, burnman.calculate_partition_coefficient(draw.uniform(30e9, 90e9), 2000, amounts, 0.5)


@kit.feature("mantle")
def fractions(draw):
    share = draw.uniform(0.3, 0.7)
    mixture = burnman.Composite([rock(draw), SLB.stishovite()], [share, 1 - share])
    weighed = burnman.Composite([SLB.periclase(), SLB.stishovite()], [share, 1 - share], "mass")
    for each in (mixture, weighed):
        each.set_state(40e9, 2000)
    volumes = list(tools.convert_fractions(weighed, [share, 1 - share], "mass", "volume"))
    return list(mixture.unroll()[1]), read(mixture, "rho alpha gr"), read(weighed, "rho K_T"), volumes


@kit.feature("solutions")
def mixing_models(draw):
    heat, found = draw.uniform(3e3, 9e3), []
    for kind in ("ideal", "symmetric", "asymmetric", "subregular"):

        class Garnet(burnman.SolidSolution):
            name, type, alphas = "garnet", kind, [1.0, 2.7]
            endmembers = [[HP.py(), "[Mg]3[Al]2Si3O12"], [HP.gr(), "[Ca]3[Al]2Si3O12"]]  # noqa: RUF012
            energy_interaction = [[[heat, 2 * heat]]] if kind == "subregular" else [[heat]]

        solution, share = Garnet(), draw.uniform(0.2, 0.8)
        solution.set_composition([share, 1 - share])
        solution.set_state(2e9, 1000)
        found.append(read(solution, "excess_gibbs partial_gibbs S V K_T"))
    return found


@kit.feature("solutions")
def formulae(draw):
    chemistry, count = burnman.processchemistry, draw.integer(2, 5)
    formula = chemistry.dictionarize_formula("Mg%dFe1/2Si1.5O4" % count)
    sites = chemistry.process_solution_chemistry(["[Mg]%d[Al]2Si3O12" % count, "[Fe]%d[Mg1/2Si1/2]2Si3O12" % count])
    return float(chemistry.formula_mass(formula, chemistry.read_masses())), sites[4], sites[5]


@kit.feature("equilibria")
def a_triple_point(draw):
    guess = [draw.uniform(0.4e9, 0.5e9), draw.uniform(780, 830)]
    return tools.invariant_point([HP.andalusite(), HP.ky()], [1, -1], [HP.andalusite(), HP.sill()], [1, -1], guess)


@kit.feature("equilibria")
def relative_buffers(draw):
    temperature, oxygen = draw.integer(900, 1200), minerals.HP_2011_fluids.O2()
    buffers = [HP.fa(), HP.mt(), HP.q()], [HP.hem(), HP.mt()]
    for mineral in buffers[0] + buffers[1] + [oxygen]:
        mineral.set_state(1e9, temperature)
    return np.log10(chemicalpotentials.relative_fugacity(oxygen, *buffers))


def at(mineral, pressure, temperature, names):
    mineral.set_state(pressure, temperature)
    return read(mineral, names)


@kit.feature("databases")
def thermodynamics(draw):
    chosen = HP.fo(), HP.q(), minerals.HHPH_2013.mpv(), SLB.quartz(), SLB.fayalite()
    return [at(each, draw.uniform(1e9, 2e9), draw.integer(400, 700), "gibbs S H C_p alpha K_S") for each in chosen]


@kit.feature("databases")
def ordering(draw):
    return [at(each, draw.uniform(1e8, 5e8), draw.uniform(800, 900), "gibbs V") for each in (HP.sill(), HP.sp())]


@kit.feature("databases")
def fluids(draw):
    kinds = minerals.HP_2011_fluids.CO2, minerals.HP_2011_fluids.CH4, minerals.HP_2011_fluids.H2
    return [at(kind(), draw.uniform(1e8, 2e8), draw.integer(800, 1000), "gibbs") for kind in kinds]


@kit.feature("databases")
def modifiers(draw):
    magnetic = {"structural_parameter": 0.4, "curie_temperature": [1043, 1e-8], "magnetic_moment": [2.22, 0]}
    linear, found = {"delta_E": draw.uniform(500, 900), "delta_S": 2, "delta_V": 1e-7}, []
    for modifier in (["magnetic_chs", magnetic], ["linear", linear]):
        for temperature in (800, 1300):
            mineral = HP.fo()
            mineral.property_modifiers = [modifier]
            found.append(at(mineral, 1e9, temperature, "gibbs C_p"))
    return found


@kit.feature("databases")
def other_databases(draw):
    other, pressure = minerals.other, draw.uniform(30e9, 45e9)
    found = [at(each, pressure, 2000, "rho K_T") for each in (other.Fe_Dewaele(), other.Liquid_Fe_Anderson())]
    spins = minerals.Murakami_etal_2012.fe_periclase()
    found += [at(spins, pressure + step, 2000, "rho v_s") for step in (0, 60e9)]
    kinds = minerals.Matas_etal_2007.mg_perovskite, minerals.Murakami_2013.periclase
    return found, [at(kind(), pressure, 2000, "rho v_s") for kind in kinds]


@kit.feature("equilibria")
def fitted_volumes(draw):
    found = []
    for kind in (SLB.periclase, HP.per):
        mineral, conditions = kind(), np.array([[1e9, 5e9, 10e9, 15e9, 20e9], [300, 900, 500, 1200, 700]])
        true = kind()
        true.params["V_0"] *= draw.uniform(1.005, 1.02)
        true.params["K_0"] *= draw.uniform(1.02, 1.06)
        volumes = [at(true, pressure, temperature, "V")[0] for pressure, temperature in conditions.T]
        best = tools.fit_PVT_data(mineral, ["V_0", "K_0"], conditions, volumes, np.full(5, 1e-8))[0]
        found.append([best[0] * 1e6, best[1]])
    return found

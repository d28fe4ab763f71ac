"""Coarse models with random parameters, stepped for a short time."""

import climlab
import kit
import numpy as np


def flat(field):
    return np.array(field, dtype=float).ravel()


def stepped(model, steps):
    for _ in range(steps):
        model.step_forward()
    return model


@kit.feature("grey")
def radiative_column(draw):
    model = climlab.GreyRadiationModel(num_lev=8, abs_coeff=draw.uniform(1e-4, 2e-4), Q=draw.uniform(320, 360))
    stepped(model, 10)
    return flat(model.Ts), flat(model.Tatm), flat(model.OLR), flat(model.subprocess["LW"].flux_up)


@kit.feature("grey")
def convection(draw):
    found = []
    for latitudes in (1, 3):
        model = climlab.RadiativeConvectiveModel(num_lev=10, num_lat=latitudes, adj_lapse_rate=draw.uniform(5.5, 7.5))
        model.Ts[...] += 10 * np.array(draw.uniforms(*model.Ts.shape))
        stepped(model, 8)
        found.append([flat(model.Ts), kit.sketch(flat(model.Tatm))])
    return found


@kit.feature("grey")
def moist_air(draw):
    t, p = draw.uniform(260, 300), draw.uniform(600, 950)
    return climlab.thermo.potential_temperature(t, p), climlab.thermo.qsat(t, p), climlab.thermo.pseudoadiabat(t, p)


def planet(draw, kind):
    return kind(num_lat=12, D=draw.uniform(0.5, 0.65), A=draw.uniform(205, 212), water_depth=draw.uniform(8, 15))


@kit.feature("balance")
def ice_and_transport(draw):
    model = stepped(planet(draw, climlab.EBM), 20)
    transports = [model.heat_transport(), model.inferred_heat_transport(), model.heat_transport_convergence()]
    return flat(model.Ts), flat(model.icelat), flat(model.global_mean_temperature()), [flat(t) for t in transports]


@kit.feature("balance")
def a_dimmer_copy(draw):
    model = stepped(planet(draw, climlab.EBM), 3)
    copy = climlab.process_like(model)
    copy.subprocess["insolation"].S0 = draw.uniform(1250, 1320)
    copy.integrate_years(0.25, verbose=False)
    return flat(model.Ts), flat(copy.Ts), flat(copy.timeave["Ts"]), copy.time["steps"]


@kit.feature("balance")
def vertical_diffusion(draw):
    from climlab.dynamics.diffusion import Diffusion

    found = []
    for banded in (False, True):
        _, air = climlab.domain.single_column(num_lev=6)
        state = {"T": climlab.Field(250 + 10 * np.array(draw.normals(6)), domain=air)}
        process = Diffusion(K=draw.uniform(0.02, 0.1), state=state, use_banded_solver=banded, timestep=86400.0)
        found.append(flat(stepped(process, 3).state["T"]))
    return found


@kit.feature("seasons")
def sunlight(draw):
    from climlab.solar.insolation import daily_insolation

    orbit = {"ecc": draw.uniform(0, 0.05), "long_peri": draw.uniform(0, 360), "obliquity": draw.uniform(22, 24.5)}
    table = daily_insolation(np.linspace(-85, 85, 5), 365 * np.array(draw.uniforms(3)), orbit)
    return table, flat(daily_insolation(draw.uniform(-60, 60), draw.uniform(1, 365)))


@kit.feature("seasons")
def seasonal_and_annual_models(draw):
    models = [stepped(planet(draw, kind), 15) for kind in (climlab.EBM_seasonal, climlab.EBM_annual)]
    return [[flat(model.Ts), flat(model.ASR)] for model in models]


@kit.feature("bands")
def greenhouse_bands(draw):
    model = climlab.BandRCModel(num_lev=8)
    model.absorber_vmr["CO2"] *= draw.uniform(1, 3)
    stepped(model, 6)
    return flat(model.Ts), flat(model.Tatm), flat(model.q), flat(model.subprocess["LW"].flux_to_space)


def sketches(*fields):
    return [kit.sketch(flat(field)) for field in fields]


@kit.feature("grey")
def given_levels(draw):
    model = stepped(climlab.GreyRadiationModel(lev=[100, 300, draw.integer(500, 700), 900], water_depth=2), 4)
    return model.lev_bounds, sketches(model.Tatm, model.ASR, model.planetary_albedo, model.LW_absorbed_atm)


@kit.feature("grey")
def spectra(draw):
    thermo, t = climlab.thermo, draw.integer(250, 300)
    return thermo.blackbody_emission(t), 1e6 * thermo.Planck_wavenumber(600, t)


@kit.feature("balance")
def whole_numbers(draw):
    model = climlab.EBM(num_lat=10, S0=4 * draw.integer(338, 344) + draw.integer(1, 3), A=210, B=2, water_depth=10)
    return sketches(stepped(model, 5).Ts, model.ASR, model.OLR)


@kit.feature("balance")
def extreme_ice(draw):
    found = []
    for start in (-60, 60):
        model = stepped(climlab.EBM(num_lat=8, T0=start + draw.uniform(0, 3)), 2)
        found.append([flat(model.icelat), sketches(model.albedo)])
    return found


@kit.feature("balance")
def calendar(draw):
    model = planet(draw, climlab.EBM)
    model.integrate_days(50, verbose=False)
    return model.time["steps"], model.time["days_elapsed"], sketches(model.timeave["OLR"], model.timeave["ASR"])


@kit.feature("balance")
def equilibrium(draw):
    model = climlab.EBM(num_lat=6, water_depth=1, Tf=-80, A=draw.uniform(205, 212), timestep=30 * 86400.0)
    model.integrate_converge(crit=0.01, verbose=False)
    return flat(model.Ts)


@kit.feature("seasons")
def other_calendars(draw):
    from climlab.solar.insolation import daily_insolation, solar_longitude

    orbits = {"ecc": np.array([0.01, 0.04]), "long_peri": np.array([90.0, 280.0]), "obliquity": np.array([22.5, 24])}
    day, angle = draw.integer(1, 365), draw.integer(0, 360)
    found = daily_insolation(65, day, orbits), daily_insolation([0, 80], angle, day_type=2), solar_longitude(day)
    return [flat(each) for each in found], flat(daily_insolation(45, [1, 172], S0=1300))


@kit.feature("seasons")
def another_orbit(draw):
    found = []
    for kind in (climlab.EBM_seasonal, climlab.EBM_annual):
        model = kind(num_lat=8, ai=0.6)
        model.subprocess["insolation"].orb = {"ecc": draw.uniform(0, 0.05), "long_peri": 90, "obliquity": 24}
        found.append(sketches(stepped(model, 4).Ts, model.ASR))
    return found


@kit.feature("seasons")
def a_seasonal_year(draw):
    model = planet(draw, climlab.EBM_seasonal)
    model.integrate_years(1, verbose=False)
    return sketches(model.timeave["Ts"], model.timeave["ASR"]), model.time["years_elapsed"]


@kit.feature("bands")
def ozone_by_latitude(draw):
    model = climlab.BandRCModel(num_lev=6, num_lat=3)
    model.absorber_vmr["O3"] = 1e-6 * np.array(draw.uniforms(3, 6))
    stepped(model, 3)
    return sketches(model.Ts, model.Tatm, model.subprocess["SW"].absorbed)


@kit.feature("bands")
def surface_fluxes(draw):
    from climlab.surface import LatentHeatFlux, SensibleHeatFlux

    model = climlab.GreyRadiationModel(num_lev=6, timestep=3600.0)
    sensible = SensibleHeatFlux(state=model.state, Cd=draw.uniform(1e-3, 3e-3), **model.param)
    latent = LatentHeatFlux(state=model.state, **model.param)
    latent.q = 0.005 * np.ones_like(model.Tatm)
    model.add_subprocesses({"sensible": sensible, "latent": latent})
    return sketches(stepped(model, 4).Ts, model.Tatm, sensible.SHF, latent.LHF)


@kit.feature("bands")
def transmission(draw):
    from climlab.radiation.transmissivity import Transmissivity

    layers = Transmissivity(0.5 * np.array(draw.uniforms(4)))
    return sketches(layers.Tup, layers.flux_up(300, np.array(draw.uniforms(4))), layers.flux_down(100))


@kit.feature("bands")
def lapse_rates(draw):
    found = []
    for rate in ("DALR", draw.integer(4, 7)):
        model = climlab.RadiativeConvectiveModel(num_lev=6, adj_lapse_rate=rate)
        model.Ts[...] += 30
        found.append(sketches(stepped(model, 2).Ts, model.Tatm))
    return found


@kit.feature("parts")
def other_longwave(draw):
    from climlab.radiation import AplusBT_CO2, Boltzmann

    found = []
    for kind, options in ((Boltzmann, {"eps": 0.6}), (AplusBT_CO2, {"CO2": draw.integer(300, 900)})):
        model = planet(draw, climlab.EBM)
        model.add_subprocess("LW", kind(state=model.state, **dict(model.param, **options)))
        found.append(sketches(stepped(model, 4).Ts, model.OLR))
    return found


@kit.feature("parts")
def budyko(draw):
    from climlab.dynamics import BudykoTransport
    from climlab.surface import ConstantAlbedo

    model = planet(draw, climlab.EBM)
    model.remove_subprocess("diffusion")
    model.add_subprocess("transport", BudykoTransport(b=3, state=model.state, **model.param))
    model.add_subprocess("albedo", ConstantAlbedo(albedo=0.3, domains=model.domains["Ts"]))
    return sketches(stepped(model, 4).Ts), sorted(model.subprocess)


@kit.feature("parts")
def diffusion_by_latitude(draw):
    from climlab.dynamics.diffusion import MeridionalDiffusion

    found = []
    for banded in (False, True):
        state = climlab.surface_state(num_lat=7, T2=draw.uniform(-40, -20))
        process = MeridionalDiffusion(K=1e-7, state=state, use_banded_solver=banded, timestep=86400)
        found.append(sketches(stepped(process, 3).Ts))
    return found


@kit.feature("parts")
def fields(draw):
    state = climlab.column_state(num_lev=4, lat=[-50, 0, draw.integer(20, 70)])
    air, surface = state.Tatm, climlab.surface_state(num_lat=9, T0=draw.integer(5, 15)).Ts
    shapes = air.domain.shape, air[1:].domain.shape, (2 * air).domain.shape
    return shapes, air.domain.lat.bounds, flat(climlab.global_mean(surface)), sketches(air.domain.heat_capacity)

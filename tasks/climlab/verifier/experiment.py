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


@kit.feature("seasons")
def greenhouse_bands(draw):
    model = climlab.BandRCModel(num_lev=8)
    model.absorber_vmr["CO2"] *= draw.uniform(1, 3)
    stepped(model, 6)
    return flat(model.Ts), flat(model.Tatm), flat(model.q), flat(model.subprocess["LW"].flux_to_space)

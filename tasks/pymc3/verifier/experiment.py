"""Short chains on smooth posteriors. Each model has one free variable, or names the order of its steps."""

import os

import kit

FLAGS = [os.environ.get("THEANO_FLAGS"), "cxx=,floatX=float64,optimizer=None"]
os.environ["THEANO_FLAGS"] = ",".join(flags for flags in FLAGS if flags)

import numpy as np  # noqa: E402
import pymc3 as pm  # noqa: E402


def chain(draw, step, draws, tune=0):
    return pm.sample(draws, step, tune=tune, random_seed=draw.seed(), progressbar=False)


def location(draw):
    with pm.Model() as model:
        mean = pm.Normal("mean", 0.0, sd=2.0, shape=2)
        pm.Normal("seen", mean, sd=1.5, observed=np.array(draw.normals(3, 2)))
    return model


@kit.feature("walk")
def tuned_metropolis(draw):
    with location(draw) as model:
        trace = chain(draw, pm.Metropolis(tune_interval=10), 25, 20)
    rates = np.minimum(trace.get_sampler_stats("accept"), 1)
    return kit.sketch(trace["mean"]), kit.sketch(rates), model.logp({"mean": np.array(draw.normals(2))})


@kit.feature("walk")
def slices_of_a_rate(draw):
    with pm.Model():
        rate = pm.Exponential("rate", 0.5)
        pm.Poisson("counts", rate, observed=np.array([draw.integer(0, 7) for _ in range(5)]))
        return chain(draw, pm.Slice(), 5)["rate"]


@kit.feature("gradients")
def hamiltonian_and_no_u_turn(draw):
    with location(draw):
        plain = chain(draw, pm.HamiltonianMC(path_length=1.0, scaling=np.ones(2), step_scale=0.4), 6)
        trace = chain(draw, pm.NUTS(scaling=np.ones(2), step_scale=0.6, max_treedepth=3), 6, 3)
    statistics = [trace.get_sampler_stats(name) for name in ("depth", "step_size", "energy")]
    return plain["mean"], trace["mean"], statistics


@kit.feature("models")
def logistic_regression(draw):
    data = {"x": np.array(draw.normals(12)), "y": np.array(draw.shuffled([0.0, 1.0] * 6))}
    with pm.Model() as model:
        priors = {"Intercept": pm.Normal.dist(0, sd=2), "x": pm.Normal.dist(0, sd=2)}
        pm.GLM.from_formula("y ~ x", data, priors=priors, family="binomial")
        trace = chain(draw, [pm.Metropolis([model[name]]) for name in ("Intercept", "x")], 30)
        criterion = pm.waic(trace)
    table = pm.trace_to_dataframe(trace)
    return criterion[:3], pm.hpd(np.array(draw.normals(60)), 0.2), kit.sketch(table[["Intercept", "x"]].values)


@kit.feature("models")
def covariances(draw):
    kernel = pm.gp.cov.ExpQuad(2, draw.uniform(0.5, 2), active_dims=[1]) + pm.gp.cov.Linear(2, 0.3)
    return kit.sketch(kernel(np.array(draw.normals(5, 2))).eval())

"""Short chains of every sampler. Their values follow from the order in which this release draws random numbers."""

import pickle

import emcee
import kit
import numpy as np
import problem


class Bowl(object):
    """A correlated Gaussian with a wall, beyond which nothing is probable."""

    def __init__(self, draw, dim):
        self.centre = np.array(draw.normals(dim))
        self.root = np.eye(dim) + 0.3 * np.array(draw.normals(dim, dim))

    def __call__(self, x, scale=1.0, shift=0.0):
        if x[0] > self.centre[0] + 2:
            return -np.inf
        z = self.root.dot(x - self.centre)
        return shift - 0.5 * scale * z.dot(z)

    def start(self, draw, *shape):
        return self.centre + np.array(draw.uniforms(*(shape + (len(self.centre),)))) - 0.5


class WithBlob(Bowl):
    def __call__(self, x):
        return Bowl.__call__(self, x), float(x.sum())


class SerialPool(object):
    """Notes how the work is handed out."""

    def __init__(self):
        self.batches = []

    def map(self, function, items):
        self.batches.append(len(items))
        return [function(item) for item in items]


def state(draw):
    return np.random.RandomState(draw.seed()).get_state()


def summary(sampler):
    return {
        "shape": sampler.chain.shape,
        "chain": kit.sketch(sampler.chain),
        "lnprob": kit.sketch(sampler.lnprobability),
        "accepted": kit.sketch(sampler.acceptance_fraction),
    }


def flat_prior(x, width=6.0):
    return 0.0 if np.all(np.abs(x) < width) else -np.inf


@kit.feature("metropolis")
def gaussian_proposals(draw):
    bowl = Bowl(draw, 3)
    sampler = emcee.MHSampler(np.diag(draw.uniforms(3)) + 0.1 * np.eye(3), 3, bowl, args=[draw.uniform(0.5, 2)])
    sampler.random_state = state(draw)
    position, lnprob, after = sampler.run_mcmc(bowl.centre, 60)
    return summary(sampler), position, lnprob, after[2]


@kit.feature("metropolis")
def thinned_and_resumed(draw):
    bowl = Bowl(draw, 2)
    sampler = emcee.MHSampler(np.diag([0.4, 0.9]), 2, bowl, kwargs={"shift": draw.normal()})
    path = [lnprob for _, lnprob, _ in sampler.sample(bowl.centre, randomstate=state(draw), iterations=30, thin=3)]
    first = summary(sampler)
    sampler.reset()
    sampler.run_mcmc(bowl.centre, 10)
    sampler.run_mcmc(None, 15)
    return kit.sketch(path), first, summary(sampler), sampler.iterations, sampler.naccepted


@kit.feature("metropolis")
def starting_points(draw):
    centre, widths = draw.normals(4), draw.uniforms(4)
    ball = emcee.utils.sample_ball(centre, widths, size=7)
    ellipsoid = emcee.utils.sample_ellipsoid(centre, np.diag(widths), size=5)
    return kit.sketch(ball), kit.sketch(ellipsoid), kit.sketch(emcee.utils.MH_proposal_axisaligned(widths)(ball))


@kit.feature("metropolis")
def ensemble_of_metropolis_walkers(draw):
    bowl = Bowl(draw, 3)
    sampler = emcee.EnsembleSampler(8, 3, bowl)
    proposal = emcee.utils.MH_proposal_axisaligned(np.array(draw.uniforms(3)))
    sampler.run_mcmc(bowl.start(draw, 8), 25, rstate0=state(draw), mh_proposal=proposal)
    return summary(sampler), sampler.naccepted


@kit.feature("ensemble")
def stretch_moves(draw):
    found = []
    for dim, walkers in ((1, 4), (3, 10), (6, 14)):
        bowl = Bowl(draw, dim)
        sampler = emcee.EnsembleSampler(walkers, dim, bowl, a=draw.uniform(1.5, 3))
        sampler.run_mcmc(bowl.start(draw, walkers), 25, rstate0=state(draw))
        found.append([summary(sampler), sampler.flatchain[-1], sampler.naccepted])
    return found


@kit.feature("ensemble")
def burn_in_and_thinning(draw):
    bowl = Bowl(draw, 2)
    sampler = emcee.EnsembleSampler(8, 2, bowl, args=[draw.uniform(0.5, 2)], kwargs={"shift": draw.normal()})
    position, lnprob, after = sampler.run_mcmc(bowl.start(draw, 8), 10, rstate0=state(draw), storechain=False)
    sampler.reset()
    sampler.run_mcmc(position, 24, rstate0=after, lnprob0=lnprob, thin=4)
    return summary(sampler), kit.sketch(sampler.flatlnprobability), sampler.random_state[2]


@kit.feature("ensemble")
def blobs(draw):
    bowl = WithBlob(draw, 2)
    sampler = emcee.EnsembleSampler(6, 2, bowl)
    result = sampler.run_mcmc(bowl.start(draw, 6), 15, rstate0=state(draw))
    return summary(sampler), np.shape(sampler.blobs), kit.sketch(sampler.blobs), result[3]


@kit.feature("ensemble")
def pools_and_sorted_work(draw):
    def backwards(points):
        order = np.argsort(-points[:, 0])
        return points[order], order

    bowl, pool = Bowl(draw, 2), SerialPool()
    sampler = emcee.EnsembleSampler(10, 2, bowl, pool=pool, runtime_sortingfn=backwards)
    sampler.run_mcmc(bowl.start(draw, 10), 6, rstate0=state(draw))
    return summary(sampler), pool.batches


@kit.feature("ensemble")
def few_walkers_and_pickling(draw):
    bowl = Bowl(draw, 4)
    sampler = emcee.EnsembleSampler(4, 4, bowl, live_dangerously=True)
    sampler.run_mcmc(bowl.start(draw, 4), 8, rstate0=state(draw))
    copy = pickle.loads(pickle.dumps(sampler, 2))
    copy.run_mcmc(None, 8)
    return summary(copy), copy.iterations


@kit.feature("tempering")
def temperature_ladders(draw):
    ladder = emcee.ptsampler.default_beta_ladder
    return [ladder(draw.integer(low, high), ntemps=3) for low, high in ((1, 9), (10, 99), (101, 400))]


@kit.feature("tempering")
def swaps_and_evidence(draw):
    bowl = Bowl(draw, 2)
    sampler = emcee.PTSampler(5, 8, 2, bowl, flat_prior, loglargs=[draw.uniform(1, 3)], logpkwargs={"width": 4.0})
    sampler.run_mcmc(bowl.start(draw, 5, 8), 20)
    evidence = sampler.thermodynamic_integration_log_evidence(fburnin=0.2)
    return summary(sampler), kit.sketch(sampler.lnlikelihood), sampler.tswap_acceptance_fraction, evidence


@kit.feature("tempering")
def thinned_with_a_hottest_chain(draw):
    bowl = Bowl(draw, 3)
    sampler = emcee.PTSampler(None, 6, 3, bowl, flat_prior, Tmax=draw.uniform(20, 200), a=draw.uniform(1.5, 3))
    for _ in sampler.sample(bowl.start(draw, sampler.ntemps, 6), iterations=12, thin=3):
        pass
    return sampler.betas, summary(sampler), sampler.flatchain.shape


@kit.feature("tempering")
def both_modes(draw):
    """All walkers start in one well. The judge holds these moments to the exact ones."""
    start = [problem.X + 1, problem.Y] + 0.01 * np.array(draw.normals(4, 16, 2))
    sampler = emcee.PTSampler(4, 16, 2, problem.log_density, lambda point: 0.0, betas=0.25 ** np.arange(4))
    sampler.run_mcmc(start, 200)
    samples = sampler.chain[0, :, 80:].reshape(-1, 2) - [problem.X, problem.Y]
    return {"means": samples.mean(0), "deviations": samples.std(0), "swaps": sampler.nswap_accepted}

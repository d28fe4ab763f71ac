"""What the workers run. Results are small, since the pool does not wait until one has been sent."""

import os
import time

import emcee
import kit
import numpy as np
import problem

evaluated = []


class Named(object):
    """A function that the pool's messages name without an address."""

    def __call__(self, task):
        return task * task

    def __repr__(self):
        return "squaring"


def process(_):
    return os.getpid()


def counted_density(point):
    evaluated.append(problem.log_density(point))
    return evaluated[-1]


def work_done(_):
    return len(evaluated), sum(evaluated)


def walled(point, beta=1.0, wall=2.0):
    return -np.inf if point[0] > problem.X + wall else beta * problem.log_density(point)


def with_blob(point, beta):
    return walled(point, beta), float(point.sum())


def metropolis_chain(task):
    seed, dimension, thin = task
    np.random.seed(seed)
    beta = emcee.ptsampler.default_beta_ladder(dimension, ntemps=4)[-1]
    start = emcee.utils.sample_ball([problem.X, problem.Y], [0.2, 0.3], size=3)[-1]
    start = emcee.utils.sample_ellipsoid(start, np.diag([0.02, 0.01]), size=2)[-1]
    sampler = emcee.MHSampler(np.diag([0.9, 0.4]), 2, walled, args=[beta], kwargs={"wall": 3.0})
    for _ in sampler.sample(start, randomstate=np.random.get_state(), iterations=24, thin=thin):
        pass
    thinned = sampler.chain
    sampler.reset()
    sampler.run_mcmc(thinned[-1], 9)
    sampler.run_mcmc(None, 6)
    return float(beta), kit.sketch([thinned, sampler.chain, sampler.lnprobability]), int(sampler.naccepted)


def held_up(task):
    """The first task lasts until the last is done, so a balancing pool gives all the others to one worker."""
    index, last, flag = task
    if index == last:
        kit.write(flag, "")
    deadline = time.time() + 30
    while index == 0 and not os.path.exists(flag) and time.time() < deadline:
        time.sleep(0.01)
    return os.getpid()

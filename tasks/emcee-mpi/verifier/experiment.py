"""Rank 0 runs the features. The other ranks serve its pool while they import this file, and print nothing."""

import atexit
import os
import re
import sys
import traceback

import emcee
import kit
import numpy as np
import problem
import work

pool = emcee.utils.MPIPool(loadbalance=sys.argv[1] == "balanced")
if not pool.is_master():
    try:
        pool.wait()
    except Exception:  # Or the master would wait for this rank until the check's time is up.
        traceback.print_exc()
        pool.comm.Abort(1)
    sys.exit()
atexit.register(pool.close)


def by_process(pids):
    """Numbers them in the order in which they appear, after this one."""
    seen = [os.getpid()] + pids
    order = sorted(set(seen), key=seen.index)
    return [order.index(pid) for pid in pids]


def messages(draw):
    """What the master says about two batches."""
    function, stdout = work.Named(), sys.stdout
    with open("said", "w") as sys.stdout:
        pool.debug = True
        try:
            results = [pool.map(function, [draw.integer(1, 999) for _ in range(count)]) for count in (5, 2)]
        finally:
            pool.debug, sys.stdout = False, stdout
    return results, kit.read("said").splitlines()


def chains(draw):
    ranges = ((1, 9), (10, 40), (41, 100), (101, 400))
    return pool.map(work.metropolis_chain, [(draw.seed(), draw.integer(*each), draw.integer(1, 4)) for each in ranges])


def start(draw, walkers):
    return [problem.X, problem.Y] + np.array(draw.uniforms(walkers, 2))


def state(draw):
    return np.random.RandomState(draw.seed()).get_state()


def summary(sampler):
    return sampler.chain.shape, kit.sketch(sampler.chain), kit.sketch(sampler.lnprobability), sampler.naccepted


def backwards(points):
    order = np.argsort(-points[:, 0])
    return points[order], order


def blobs_and_thinning(draw):
    beta = emcee.ptsampler.default_beta_ladder(draw.integer(20, 100), ntemps=3)[-1]
    sampler = emcee.EnsembleSampler(8, 2, work.with_blob, a=draw.uniform(1.5, 3), args=[beta], pool=pool)
    sampler.run_mcmc(start(draw, 8), 4, rstate0=state(draw), thin=2)
    return summary(sampler), kit.sketch(sampler.blobs)


def sorted_proposals(draw):
    sampler = emcee.EnsembleSampler(6, 2, work.walled, kwargs={"wall": 1.5}, pool=pool, runtime_sortingfn=backwards)
    proposal = emcee.utils.MH_proposal_axisaligned(np.array(draw.uniforms(2)))
    sampler.run_mcmc(start(draw, 6), 3, rstate0=state(draw), mh_proposal=proposal)
    sampler.run_mcmc(None, 2)
    return summary(sampler)


@kit.feature("ranks")
def taking_turns(draw):
    return pool.size, by_process(pool.map(work.process, list(range(draw.integer(4, 9)))))


@kit.feature("ranks")
def debugging_messages(draw):
    results, lines = messages(draw)
    return results, kit.digest(lines)


@kit.feature("ranks")
def chains_on_workers(draw):
    return chains(draw)


@kit.feature("even")
def shared_chain(draw):
    """NumPy and Python have the same generator, so the judge can throw these dice again."""
    dice = problem.DICE.getstate()[1]
    sampler = emcee.EnsembleSampler(problem.WALKERS, 2, work.counted_density, pool=pool)
    dice = ("MT19937", np.array(dice[:-1], np.uint32), dice[-1])
    sampler.run_mcmc(np.array(problem.START), problem.STEPS, rstate0=dice)
    return {"walkers": sampler.chain[:, -1], "work": [work.work_done(0)] + pool.map(work.work_done, [1, 2])}


@kit.feature("even")
def even_samplers(draw):
    return blobs_and_thinning(draw), sorted_proposals(draw), chains(draw)


@kit.feature("balanced")
def around_a_slow_task(draw):
    last = 2 * draw.integer(2, 5) + 1
    return by_process(pool.map(work.held_up, [(index, last, os.path.abspath("done")) for index in range(last + 1)]))


@kit.feature("balanced")
def balanced_messages(draw):
    """Which worker answers first is chance."""
    results, lines = messages(draw)
    return results, kit.digest(sorted(re.sub(r"worker \d", "worker", line) for line in lines))


@kit.feature("balanced")
def balanced_samplers(draw):
    return blobs_and_thinning(draw), sorted_proposals(draw), chains(draw)

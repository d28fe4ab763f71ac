"""Measures of small random distributions, and estimates from short series."""

import dit
import kit
import numpy as np
from dit import divergences, multivariate


def joint(draw, variables=3, symbols=2):
    count = symbols**variables
    return dit.random_distribution(variables, symbols, alpha=[3.0] * count, prng=np.random.RandomState(draw.seed()))


def table(distribution):
    return [[outcome, float(p)] for outcome, p in sorted(distribution.zipped())]


@kit.feature("measures")
def conditioning_and_sampling(draw):
    d = joint(draw)
    d.set_rv_names("XYZ")
    marginal, conditionals = d.condition_on("Z")
    samples = d.rand(size=6, rand=np.array(draw.uniforms(6)))
    return table(marginal), [c.pmf for c in conditionals], d.marginal("XZ").copy(base=2).pmf, samples


@kit.feature("measures")
def multivariate_information(draw):
    d = joint(draw, 3, 3)
    names = "entropy coinformation total_correlation dual_total_correlation caekl_mutual_information tse_complexity"
    values = [getattr(multivariate, name)(d) for name in names.split()]
    return values, dit.shannon.conditional_entropy(d, [0], [1, 2]), dit.shannon.mutual_information(d, [0], [2])


@kit.feature("measures")
def divergences_and_other_entropies(draw):
    p, q, order = joint(draw, 2, 3), joint(draw, 2, 3), draw.uniform(1.5, 3)
    values = [divergences.kullback_leibler_divergence(p, q), divergences.jensen_shannon_divergence([p, q])]
    values += [divergences.renyi_divergence(p, q, order), divergences.hellinger_distance(p, q)]
    return values, dit.other.renyi_entropy(p, order), dit.other.tsallis_entropy(p, order), dit.other.extropy(q)


@kit.feature("decompose")
def partial_information(draw):
    d, found = joint(draw), []
    for measure in (dit.pid.PID_WB, dit.pid.PID_MMI, dit.pid.PID_PM):
        pid = measure(d, [[0], [1]], [2])
        found.append([pid.get_partial(node) for node in (((0,), (1,)), ((0,),), ((1,),), ((0, 1),))])
    return found


@kit.feature("decompose")
def profiles(draw):
    d = joint(draw)
    atoms = dit.profiles.ShannonPartition(d).atoms
    return sorted(atoms.values()), dit.profiles.ComplexityProfile(d).profile


@kit.feature("decompose")
def common_information(draw):
    weights = 0.2 + np.array(draw.uniforms(6))
    d = dit.Distribution(["00", "01", "10", "11", "22", "33"], weights / weights.sum())
    return multivariate.gk_common_information(d), multivariate.mss_common_information(d)


@kit.feature("decompose")
def capacity(draw):
    """A symmetric channel, for which the iteration starts at its optimum."""
    row = np.array([4 + draw.uniform(), 1 + draw.uniform(), 0.2 + draw.uniform()])
    return dit.algorithms.channel_capacity(np.array([np.roll(row, i) for i in range(3)]) / row.sum())


def series(draw, length):
    return [draw.choice([0, 0, 0, 1, 1, 2]) for _ in range(length)]


@kit.feature("estimate")
def compiled_counts(draw):
    from dit.inference import pycounts

    histories, counts, totals, alphabet = pycounts.counts_from_data(series(draw, 200), 2, 1)
    return histories, counts, totals, alphabet, pycounts.probabilities_from_counts(counts, totals, True)[1]


@kit.feature("estimate")
def entropies_of_words(draw):
    data = series(draw, 300)
    words = dit.inference.distribution_from_data(data, 2, base="linear")
    return table(words), dit.inference.entropy_0(data, 2), dit.inference.entropy_1(data, 2)


@kit.feature("estimate")
def transfer_entropy(draw):
    source = [draw.integer(0, 1) for _ in range(200)]
    target = [0] + [bit ^ (draw.uniform() < 0.2) for bit in source[:-1]]
    d = dit.inference.dist_from_timeseries(list(zip(source, target)))
    return multivariate.entropy(d), multivariate.coinformation(d, [[0], [3]], [1])


@kit.feature("estimate")
def nearest_neighbours(draw):
    from dit.inference.knn_estimators import differential_entropy_knn

    return differential_entropy_knn(np.array(draw.normals(80, 2)), k=3)

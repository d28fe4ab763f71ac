"""Measures of small random distributions, and estimates from short series."""

import dit
import kit
import numpy as np
from dit import algorithms, divergences, example_dists, multivariate


def joint(draw, variables=3, symbols=2):
    count = symbols**variables
    return dit.random_distribution(variables, symbols, alpha=[3.0] * count, prng=np.random.RandomState(draw.seed()))


def table(distribution):
    return [[outcome, float(p)] for outcome, p in sorted(distribution.zipped())]


@kit.feature("distributions")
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


@kit.feature("measures")
def capacity(draw):
    """A symmetric channel, for which the iteration starts at its optimum."""
    row = np.array([4 + draw.uniform(), 1 + draw.uniform(), 0.2 + draw.uniform()])
    return algorithms.channel_capacity(np.array([np.roll(row, i) for i in range(3)]) / row.sum())


def series(draw, length):
    return [draw.choice([0, 0, 0, 1, 1, 2]) for _ in range(length)]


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


def scalar(draw, outcomes=(1, 2, 4)):
    weights = 0.2 + np.array(draw.uniforms(len(outcomes)))
    return dit.ScalarDistribution(list(outcomes), weights / weights.sum())


def sketch(distribution):
    rows = table(distribution)
    return kit.digest([row[0] for row in rows]), kit.sketch([row[1] for row in rows])


@kit.feature("distributions")
def editing(draw):
    d = dit.Distribution(["00", "01", "11"], [0.25, 0.25, 0.5])
    d["10"] = draw.uniform()
    del d["00"]
    d.normalize()
    d.make_dense()
    return table(d), d.event_probability(["01", "10"]), d.has_outcome("00", null=False)


@kit.feature("distributions")
def logarithmic(draw):
    d = joint(draw).copy(base="e")
    marginal, conditionals = d.condition_on([0], [1])
    return marginal.pmf, conditionals[1].pmf, dit.shannon.entropy(d), dit.copypmf(d.marginalize([0]), base=2)


@kit.feature("distributions")
def factors(draw):
    marginal, conditionals = joint(draw).condition_on([1])
    return sketch(dit.joint_from_factors(marginal, conditionals))


@kit.feature("distributions")
def regrouping(draw):
    d = joint(draw)
    found = (
        d.coalesce([[0, 1], [1, 2]]),
        dit.product_distribution(d, [[0], [1, 2]]),
        dit.modify_outcomes(d, lambda o: o[1:]),
    )
    return [sketch(one) for one in found]


@kit.feature("distributions")
def mixtures(draw):
    weight = draw.uniform(0.2, 0.8)
    mixed = dit.mixture_distribution([example_dists.Xor(), example_dists.And()], [weight, 1 - weight], merge=True)
    return table(mixed), sketch(dit.distconst.noisy(example_dists.Xor(), weight))


@kit.feature("distributions")
def functions_of_variables(draw):
    d = joint(draw, 2)
    d = dit.insert_rvf(d, dit.RVFunctions(d).xor([0, 1]))
    words = dit.uniform(["00", "01", "10", "11"])
    return table(d), dit.insert_rvf(words, dit.RVFunctions(words).from_hexes(draw.choice(["1", "12", "03"]))).outcomes


@kit.feature("distributions")
def from_arrays(draw):
    weights = np.array(draw.uniforms(2, 3)) + 0.1
    return sketch(dit.Distribution.from_ndarray(weights / weights.sum()))


@kit.feature("distributions")
def grids(draw):
    return kit.sketch([d.pmf for d in dit.simplex_grid(3, draw.integer(2, 4))]), list(
        dit.simplex_grid(2, 2, using=tuple)
    )


@kit.feature("distributions")
def sample_spaces(draw):
    d = dit.pruned_samplespace(example_dists.n_mod_m(3, draw.integer(2, 3)))
    return len(list(d.sample_space())), len(list(dit.expanded_samplespace(d).sample_space()))


@kit.feature("distributions")
def scalar_arithmetic(draw):
    a, b = scalar(draw), scalar(draw, (2, 3))
    return [kit.sketch(table(one)) for one in (a + b, 3 - a, a * b, a // b, a % 2, a.__truediv__(2))], (a < b).pmf


@kit.feature("distributions")
def statistics(draw):
    d = scalar(draw)
    found = algorithms.mean(d), algorithms.median(d), algorithms.standard_deviation(d), algorithms.standard_moment(d, 3)
    return floats(found), algorithms.mode(d)


@kit.feature("distributions")
def examples(draw):
    found = example_dists.binomial(draw.integer(3, 25), 0.4), example_dists.hypergeometric(30, draw.integer(5, 12), 6)
    return [kit.sketch(table(one)) for one in found], sketch(example_dists.summed_dice(draw.uniform(), 1))


@kit.feature("distributions")
def printed(draw):
    eighths = draw.integer(1, 3) / 8.0
    d = dit.Distribution([(0, 1), (1, 0), (1, 1)], [eighths, 0.5 - eighths, 0.5])
    d.set_rv_names("XY")
    return d.to_string(exact=True).split(), d.marginal("Y").to_string(digits=3).split()


@kit.feature("distributions")
def printed_from_arrays(draw):
    d = dit.Distribution.from_ndarray(np.array(draw.shuffled([1, 1, 2, 4])).reshape(2, 2) / 8.0)
    return str(d).split()


@kit.feature("distributions")
def bayesian_network(draw):
    import networkx

    coins = [dit.Distribution(["0", "1"], [p, 1 - p]) for p in (draw.uniform(0.1, 0.9) for _ in range(3))]
    graph = networkx.DiGraph([("a", "b")])
    graph.add_node("a", dist=coins[0])
    graph.add_node("b", dist={"0": coins[1], "1": coins[2]})
    return table(dit.distribution_from_bayesnet(graph))


def floats(values):
    return [float(value) for value in values]


@kit.feature("measures")
def conditional_measures(draw):
    d = joint(draw)
    names = "coinformation total_correlation residual_entropy interaction_information"
    return [getattr(multivariate, name)(d, [[0], [1]], [2]) for name in names.split()], multivariate.lautum_information(
        d
    )


@kit.feature("measures")
def more_divergences(draw):
    p, q = joint(draw, 2), joint(draw, 2)
    names = "cross_entropy variational_distance bhattacharyya_coefficient chernoff_information"
    orders = divergences.alpha_divergence(p, q, 0.5), divergences.tsallis_divergence(p, q, 2)
    return floats(getattr(divergences, name)(p, q) for name in names.split()), orders


@kit.feature("measures")
def maximum_correlation(draw):
    d = joint(draw)
    return divergences.maximum_correlation(d, [[0], [1]]), divergences.maximum_correlation(d, [[0], [1]], [2])


@kit.feature("measures")
def limiting_orders(draw):
    d = joint(draw)
    return [dit.other.renyi_entropy(d, order) for order in (0, 1, 2, np.inf)], dit.other.perplexity(d)


@kit.feature("measures")
def residual_entropies(draw):
    d = joint(draw, 2, 3)
    found = dit.other.cumulative_residual_entropy(scalar(draw)), dit.other.generalized_cumulative_residual_entropy(d)
    return found, dit.other.disequilibrium(d), dit.other.LMPR_complexity(d)


@kit.feature("measures")
def bounds_on_secret_keys(draw):
    d = joint(draw)
    return multivariate.upper_intrinsic_total_correlation(d, [[0], [1]], [2])


@kit.feature("decompose")
def three_sources(draw):
    pid = dit.pid.PID_MMI(joint(draw, 4), [[0], [1], [2]], [3])
    nodes = ((0,), (1,), (2,)), ((0, 1), (0, 2), (1, 2)), ((0, 1, 2),)
    return [[pid.get_redundancy(node), pid.get_partial(node)] for node in nodes]


@kit.feature("decompose")
def printed_decomposition(draw):
    """Only the numbers are compared, since the frame is drawn by another library."""
    text = str(dit.pid.PID_GK(joint(draw), [[0], [1]], [2]))
    return sorted(abs(float(word)) for word in text.split() if "." in word)


@kit.feature("decompose")
def properties_of_decompositions(draw):
    pid = dit.pid.PID_WB(joint(draw), [[0], [1]], [2])
    return bool(pid.complete), bool(pid.consistent), bool(pid.nonnegative)


@kit.feature("decompose")
def extropy_partition(draw):
    return sorted(dit.profiles.ExtropyPartition(joint(draw)).atoms.values())


@kit.feature("decompose")
def marginal_utility(draw):
    profile = dit.profiles.MUIProfile(draw.choice([example_dists.Xor(), example_dists.giant_bit(3, 2)]))
    return sorted([float(key), float(value)] for key, value in profile.profile.items()), floats(profile.widths)


@kit.feature("decompose")
def joins_and_statistics(draw):
    weights = 0.2 + np.array(draw.uniforms(5))
    d = dit.pruned_samplespace(dit.Distribution(["00", "01", "10", "22", "32"], weights / weights.sum()))
    found = algorithms.insert_meet(d, -1, [[0], [1]]), algorithms.insert_join(d, -1, [[0], [1]])
    return [sorted(one.marginal([2]).pmf) for one in found], sorted(algorithms.mss(d, [0], [1]).pmf)


@kit.feature("decompose")
def functional_common_information(draw):
    return multivariate.functional_common_information(draw.choice([example_dists.Xor(), example_dists.And()]))


@kit.feature("estimate")
def binning(draw):
    data = np.array(draw.normals(12, 2))
    return kit.digest([dit.inference.binned(data, 3), dit.inference.binned(data[:, 0], 4, "uniform")])


@kit.feature("estimate")
def corrected_entropy(draw):
    return dit.inference.entropy_2(series(draw, 80), 1)


@kit.feature("estimate")
def operations_on_pmfs(draw):
    pmf, ops = scalar(draw).pmf, dit.math.pmfops
    mixed = ops.convex_combination(np.array([pmf, pmf[::-1]]), [1, 3])
    return ops.downsample(pmf, 8), mixed, ops.replace_zeros(np.array([0.5, 0, 0.5]), 0.01, rand=False)


@kit.feature("estimate")
def logarithmic_operations(draw):
    ops, logs = dit.math.get_ops(2), np.log2(draw.uniforms(3))
    return ops.add_reduce(logs), ops.add(logs[0], logs[1]), ops.normalize(logs)


@kit.feature("estimate")
def aitchison_geometry(draw):
    a, x, y = dit.math.aitchison, scalar(draw).pmf, scalar(draw).pmf
    return a.ilr(x), a.alr_inv(a.alr(y)), a.perturbation(x, y), a.dist(x, y), a.power(x, 2)


@kit.feature("estimate")
def combinatorics(draw):
    fraction = dit.math.approximate_fraction(draw.uniform(0.1, 0.9), 1e-3)
    slots = list(dit.math.combinatorics.slots(3, 2))
    return str(fraction), int(dit.math.combinations(draw.integer(20, 30), 9)), slots


@kit.feature("estimate")
def sigma_algebras(draw):
    algebra = dit.math.sigma_algebra([frozenset(draw.shuffled(range(4))[:2]), frozenset([1, 4])])
    return sorted(map(sorted, algebra)), sorted(map(sorted, dit.math.atom_set(algebra)))


@kit.feature("estimate")
def helpers(draw):
    items = list(range(draw.integer(3, 4)))
    parts = sorted(sorted(map(sorted, one)) for one in dit.utils.partitions(items))
    return kit.digest(parts), len(list(dit.utils.powerset(items))), list(dit.utils.flatten([items, [[7]]]))

"""Tiny graphs with random potentials, so that no decoding is a tie."""

import importlib

import kit
import numpy as np
from pystruct import datasets

CHAIN, TREE = np.array([[0, 1], [1, 2], [2, 3], [3, 4]]), np.array([[1, 0], [1, 2], [3, 1], [3, 4]])
FOREST, LOOPS = np.array([[0, 2], [3, 4]]), np.array([[0, 1], [1, 2], [0, 2], [2, 3], [3, 4], [1, 4]])


def part(name):
    return importlib.import_module("pystruct." + name)


def normals(draw, *shape):
    return np.array(draw.normals(*shape))


def labels(draw, count, states):
    """Every state occurs."""
    return np.array(draw.shuffled([i % states for i in range(count)]))


@kit.feature("data")
def blocks(draw):
    return [kit.sketch(values) for values in datasets.generate_blocks(2, seed=draw.seed())]


@kit.feature("data")
def multinomial_blocks(draw):
    return [kit.sketch(values) for values in datasets.generate_blocks_multinomial(1, seed=draw.seed(), size_x=7)]


@kit.feature("data")
def shapes(draw):
    found = datasets.generate_easy(2, seed=draw.seed()), datasets.generate_bars(2, separate_labels=False)
    return [kit.sketch(pair) for pair in found + (datasets.make_simple_2x2(draw.seed(), n_samples=2),)]


@kit.feature("data")
def checkers(draw):
    return kit.sketch(datasets.generate_checker(1, draw.uniform())), kit.sketch(datasets.generate_big_checker(1))


@kit.feature("data")
def bundled(draw):
    snakes, i = datasets.load_snakes(), draw.integer(0, 50)
    return kit.sketch([snakes["X_train"][i], snakes["Y_train"][i]]), kit.sketch(datasets.load_scene()["X_test"][i])


def examine(draw, model, x, y):
    w = normals(draw, model.size_joint_feature)
    best, augmented = model.inference(x, w), model.loss_augmented_inference(x, y, w)
    return kit.sketch(model.joint_feature(x, y)), best, augmented, float(model.loss(y, augmented))


@kit.feature("models")
def binary(draw):
    return examine(draw, part("models").BinaryClf(3), normals(draw, 3), 1)


@kit.feature("models")
def multiclass(draw):
    model, x, y = part("models").MultiClassClf(2, 3, class_weight=[1, 2, 3]), normals(draw, 6, 2), labels(draw, 6, 3)
    augmented = model.batch_loss_augmented_inference(x, y, normals(draw, 6))
    return model.batch_joint_feature(x, y), augmented, model.batch_joint_feature(x, y.astype("int32"))


@kit.feature("models")
def multilabel(draw):
    models = [part("models").MultiLabelClf(5, 2, edges, "max-product") for edges in (TREE, FOREST)]
    return [examine(draw, model, normals(draw, 2), labels(draw, 5, 2)) for model in models]


@kit.feature("models")
def independent_labels(draw):
    return examine(draw, part("models").MultiLabelClf(4, 2, None, "unary"), normals(draw, 2), labels(draw, 4, 2))


@kit.feature("models")
def weighted_chain(draw):
    model = part("models").ChainCRF(3, 2, class_weight=[0.5, 1.5, 4.0])
    return examine(draw, model, normals(draw, 9, 2), labels(draw, 9, 3))


@kit.feature("models")
def graphs(draw):
    models = [part("models").GraphCRF(3, 2, "max-product", directed=directed) for directed in (False, True)]
    return [examine(draw, model, (normals(draw, 5, 2), TREE), labels(draw, 5, 3)) for model in models]


@kit.feature("models")
def grids(draw):
    models = part("models").GridCRF(2, 2, "max-product", 8), part("models").DirectionalGridCRF(2, 2, "max-product")
    return [examine(draw, model, normals(draw, 2, 3, 2), labels(draw, 6, 2).reshape(2, 3)) for model in models]


@kit.feature("models")
def edge_features(draw):
    model = part("models").EdgeFeatureGraphCRF(3, 2, 3, "max-product", None, [0], [1])
    return examine(draw, model, (normals(draw, 5, 2), TREE, normals(draw, 4, 3)), labels(draw, 5, 3))


@kit.feature("models")
def latent_states(draw):
    model, x = part("models").LatentGraphCRF(2, 2, [1, 2], "max-product"), (normals(draw, 5, 2), TREE)
    return examine(draw, model, x, labels(draw, 5, 3)), model.latent(x, labels(draw, 5, 2), normals(draw, 12))


@kit.feature("models")
def latent_grid(draw):
    model = part("models").LatentGridCRF(2, 2, 2, "max-product")
    return examine(draw, model, normals(draw, 1, 5, 2), labels(draw, 5, 4).reshape(1, 5))


@kit.feature("models")
def latent_nodes(draw):
    model, x = part("models").LatentNodeCRF(2, 2, 2, "max-product"), (normals(draw, 4, 2), TREE, 1)
    return examine(draw, model, x, np.r_[labels(draw, 4, 2), 3])


@kit.feature("models")
def initial_latent_states(draw):
    """The clusters are far apart. Which of them gets which number is left out."""
    kinds = [labels(draw, size, 4) for size in (5, 4)]
    X = [(30.0 * kind[:, None] + normals(draw, len(kind), 2), CHAIN[: len(kind) - 1]) for kind in kinds]
    states = np.hstack(part("models").LatentGraphCRF(2, 2, 2, "max-product").init_latent(X, [k // 2 for k in kinds]))
    return states // 2, [list(states).index(state) for state in states]


@kit.feature("models")
def typed_nodes(draw):
    model = part("models").NodeTypeEdgeFeatureGraphCRF(2, [2, 3], [2, 1], np.array([[1, 2], [2, 1]]))
    edges = [np.array([[0, 1]]), np.array([[0, 0], [1, 1]]), None, None]
    x = [normals(draw, 2, 2), normals(draw, 2, 1)], edges, [normals(draw, 1, 1), normals(draw, 2, 2), None, None]
    y = model.flattenY([labels(draw, 2, 2), np.array([2, draw.integer(0, 1)])])
    return y, int(model.size_joint_feature), kit.sketch(model.joint_feature(x, y))


def decoded(draw, edges, method, nodes=5):
    module, unary, pairwise = (
        part("inference"),
        normals(draw, nodes, 3),
        normals(draw, len(edges), 3, 3).reshape(-1, 3, 3),
    )
    y = module.inference_dispatch(unary, pairwise, edges, method)
    return y, module.compute_energy(unary, pairwise, edges, y)


@kit.feature("decoding")
def chains(draw):
    return decoded(draw, CHAIN, "max-product"), decoded(draw, CHAIN[:0], "max-product", 1)


@kit.feature("decoding")
def trees(draw):
    return decoded(draw, TREE, "max-product"), decoded(draw, CHAIN[:, ::-1], "max-product")


@kit.feature("decoding")
def forests(draw):
    return (
        decoded(draw, FOREST, "max-product"),
        decoded(draw, CHAIN[:3], "max-product"),
        decoded(draw, CHAIN[:1], "max-product"),
    )


@kit.feature("decoding")
def loops(draw):
    return decoded(draw, LOOPS, ("max-product", {"max_iter": 5, "damping": 0.3}))


@kit.feature("decoding")
def without_edges(draw):
    return decoded(draw, CHAIN[:0], "unary"), decoded(draw, CHAIN[:0], "lp")


@kit.feature("decoding")
def linear_programme(draw):
    y, energy = part("inference").inference_lp(normals(draw, 5, 3), normals(draw, 3, 3), TREE, return_energy=True)
    return y, energy, part("inference").get_installed(["max-product", "lp"])


@kit.feature("decoding")
def symmetric_matrices(draw):
    full = part("utils").expand_sym(normals(draw, 6))
    return kit.sketch(full), part("utils").compress_sym(full)


@kit.feature("decoding")
def grid_edges(draw):
    edges = part("utils").make_grid_edges(np.zeros((draw.integer(2, 4), 3, 1)), 8, True)
    return kit.sketch(edges), kit.sketch(part("utils").edge_list_to_features(edges[:2]))


@kit.feature("decoding")
def exhaustive_search(draw):
    utils, model, w = part("utils"), part("models").ChainCRF(2, 2), normals(draw, 8)
    x, y = normals(draw, 4, 2), labels(draw, 4, 2)
    return (
        utils.exhaustive_inference(model, x, w),
        utils.find_constraint(model, x, y, w),
        utils.objective_primal(model, w, [x], [y], 2),
    )


def points(draw):
    y = labels(draw, 9, 3)
    return normals(draw, 9, 3) + np.eye(3)[y], y


def sequences(draw):
    Y = [labels(draw, size, 2) for size in (3, 5, 4)]
    return [normals(draw, len(y), 2) + np.eye(2)[y] for y in Y], Y


def trained(name, model, data, **options):
    learner = getattr(part("learners"), name)(model, **options)
    learner.fit(*data)
    return learner


def chain(draw, name, **options):
    data = sequences(draw)
    learner = trained(name, part("models").ChainCRF(), data, **options)
    return kit.sketch(learner.w), learner.score(*data), learner.predict(data[0])[1]


@kit.feature("learning")
def perceptrons(draw):
    options = {"average": True}, {"batch": True, "decay_exponent": -1}
    return [
        trained("StructuredPerceptron", part("models").MultiClassClf(), points(draw), max_iter=3, **more).w
        for more in options
    ]


@kit.feature("learning")
def subgradient(draw):
    return chain(draw, "SubgradientSSVM", max_iter=3, momentum=0.5, averaging="squared")


@kit.feature("learning")
def subgradient_batches(draw):
    return chain(draw, "SubgradientSSVM", max_iter=3, batch_size=2, C=2.0)


@kit.feature("learning")
def block_frank_wolfe(draw):
    return chain(draw, "FrankWolfeSSVM", max_iter=3, random_state=draw.seed())


@kit.feature("learning")
def batch_frank_wolfe(draw):
    return chain(draw, "FrankWolfeSSVM", max_iter=3, batch_mode=True, line_search=False)


def optimum(learner):
    """The least value of the objective, which is known far better than where it lies. A tenth of it is compared."""
    return float(learner.primal_objective_curve_[-1]) / 10


@kit.feature("learning")
def one_slack(draw):
    options = {"C": 0.1, "tol": 1e-6, "inference_cache": 5}
    return optimum(trained("OneSlackSSVM", part("models").ChainCRF(), sequences(draw), **options))


@kit.feature("learning")
def n_slack(draw):
    options = {"C": 0.1, "tol": 1e-6, "batch_size": 2}
    return optimum(trained("NSlackSSVM", part("models").ChainCRF(), sequences(draw), **options))


@kit.feature("learning")
def relaxed_constraints(draw):
    X, Y = sequences(draw)
    options = {"C": 0.02, "tol": 1e-5, "check_constraints": True}
    data = [x[:3] for x in X[:2]], [y[:3] for y in Y[:2]]
    return [
        optimum(trained(name, part("models").ChainCRF(inference_method="lp"), data, **options))
        for name in ("NSlackSSVM", "OneSlackSSVM")
    ]


def latent_problem(draw):
    X, Y = sequences(draw)
    return part("models").LatentGraphCRF(2, 2, 2, "max-product"), [(x, CHAIN[: len(x) - 1]) for x in X], Y


@kit.feature("learning")
def latent_subgradient(draw):
    model, X, Y = latent_problem(draw)
    learner = part("learners").SubgradientLatentSSVM(model, max_iter=2, learning_rate=0.5)
    learner.w = normals(draw, model.size_joint_feature)
    learner.fit(X, Y)
    return kit.sketch(learner.w), learner.predict(X)[0]


@kit.feature("learning")
def latent_alternation(draw):
    model, X, Y = latent_problem(draw)
    base = part("learners").SubgradientSSVM(model, max_iter=2, learning_rate=0.5)
    base.w = normals(draw, model.size_joint_feature)
    learner = part("learners").LatentSSVM(base, latent_iter=2)
    learner.fit(X, Y, H_init=[2 * y + labels(draw, len(y), 2) for y in Y])
    return kit.sketch(learner.w), learner.score(X, Y)


@kit.feature("learning")
def saved_learner(draw):
    logger, data = part("utils").SaveLogger("learner.pickle"), points(draw)
    trained("SubgradientSSVM", part("models").MultiClassClf(), data, max_iter=2, logger=logger)
    return logger.load().predict(data[0]), kit.sketch(logger.load().w), logger.load().get_params()["max_iter"]

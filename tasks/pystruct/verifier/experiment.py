"""Every kind of model and learner. The values follow from this release's layouts, schedules and ways of breaking ties.

Only the groups that need `pystruct.learners` import it.
"""

import kit
import numpy as np
import problem
from pystruct import datasets, inference, models, utils

BELIEFS = {"inference_method": "max-product"}


def normals(draw, *shape):
    return np.array(draw.normals(*shape))


def integers(draw, count, below):
    return np.array([draw.integer(0, below - 1) for _ in range(count)])


def edges_of(draw, nodes, extra=0):
    """A tree, and some edges that close loops."""
    tree = [(draw.integer(0, node - 1), node) for node in range(1, nodes)]
    others = draw.shuffled((a, b) for b in range(nodes) for a in range(b) if (a, b) not in tree)
    return np.array(draw.shuffled(tree + others[:extra]))


def zoo(draw, extra):
    """Models, each with an input and labels."""
    x, edges, y = normals(draw, 9, 2), edges_of(draw, 9, extra), integers(draw, 9, 3)
    costs, marks = draw.uniforms(3), normals(draw, len(edges), 3)
    grid, tiles = normals(draw, 3, 4, 2), integers(draw, 12, 3).reshape(3, 4)
    sides = dict(BELIEFS, symmetric_edge_features=[2], antisymmetric_edge_features=[0])
    hidden = np.hstack([y[:6], 3 + integers(draw, 3, 2)])
    return [
        (models.ChainCRF(3, 2, class_weight=costs), x, y),
        (models.ChainCRF(3, 2, directed=False), x, y),
        (models.GraphCRF(3, 2, class_weight=costs, **BELIEFS), (x, edges), y),
        (models.EdgeFeatureGraphCRF(3, 2, 3, **sides), (x, edges, marks), y),
        (models.GridCRF(3, 2, neighborhood=8, **BELIEFS), grid, tiles),
        (models.DirectionalGridCRF(3, 2, **BELIEFS), grid, tiles),
        (models.MultiLabelClf(9, 2, edges, **BELIEFS), x[0], y % 2),
        (models.LatentGraphCRF(2, 2, [1, 2], **BELIEFS), (x, edges), y),
        (models.LatentNodeCRF(3, 2, 2, **BELIEFS), (x[:6], edges, 3), hidden),
        (models.EdgeFeatureLatentNodeCRF(3, 2, 3, 2, **sides), (x[:6], edges, marks, 3), hidden),
    ]


@kit.feature("models")
def joint_features(draw):
    return [kit.sketch(model.joint_feature(x, y)) for model, x, y in zoo(draw, 4)]


@kit.feature("models")
def nodes_of_two_types(draw):
    counts, widths = (4, 3), np.array([[2, 1], [1, 3]])
    model = models.NodeTypeEdgeFeatureGraphCRF(2, [2, 3], [3, 2], widths)
    pairs = [(a, b) for a in (0, 1) for b in (0, 1)]
    edges = [np.column_stack([integers(draw, 3, counts[a]), integers(draw, 3, counts[b])]) for a, b in pairs]
    x = [normals(draw, 4, 3), normals(draw, 3, 2)], edges, [normals(draw, 3, widths[pair]) for pair in pairs]
    return kit.sketch(model.joint_feature(x, np.hstack([integers(draw, 4, 2), 2 + integers(draw, 3, 3)])))


@kit.feature("models")
def weighted_losses(draw):
    model = models.GraphCRF(4, 2, class_weight=draw.uniforms(4), **BELIEFS)
    y, scores = integers(draw, 8, 4), normals(draw, 8, 4)
    model.loss_augment_unaries(scores, y)
    soft = model.continuous_loss(y, np.array(draw.uniforms(8, 4)))
    return kit.sketch(scores), model.loss(y, integers(draw, 8, 4)), model.max_loss(y), soft


@kit.feature("models")
def classifiers(draw):
    x, y, w, costs = normals(draw, 12, 3), integers(draw, 12, 4), normals(draw, 12), draw.uniforms(4)
    found = []
    for rescale in (False, True):
        model = models.MultiClassClf(3, 4, costs, rescale)
        rivals = model.batch_loss_augmented_inference(x, y, w)
        found.append([kit.digest(rivals), kit.sketch(model.batch_joint_feature(x, rivals, y))])
    return found, models.BinaryClf(3).batch_joint_feature(x, y % 2 * 2 - 1)


@kit.feature("models")
def generated_grids(draw):
    grids = [
        datasets.generate_blocks(2, seed=draw.seed()),
        datasets.generate_blocks_multinomial(2, seed=draw.seed(), size_x=7),
        datasets.generate_checker_multinomial(2, size_x=6),
        datasets.generate_bars(4, random_seed=draw.seed(), separate_labels=False),
        datasets.generate_crosses(3, seed=draw.seed()),
        datasets.generate_easy(4, seed=draw.seed()),
        datasets.make_simple_2x2(draw.seed(), n_samples=5),
    ]
    return [[kit.sketch(x), kit.digest(y)] for x, y in grids]


@kit.feature("decoding")
def every_model(draw):
    found = []
    for model, x, y in zoo(draw, 0) + zoo(draw, 8)[2:]:
        w = normals(draw, model.size_joint_feature)
        found.append(kit.digest([model.inference(x, w), model.loss_augmented_inference(x, y, w)]))
    return found


@kit.feature("decoding")
def ties_in_chains_and_trees(draw):
    def decode(edges):
        scores, pairs = integers(draw, 90, 2).reshape(30, 3), integers(draw, 29 * 9, 2).reshape(29, 3, 3)
        return kit.digest(inference.inference_dispatch(1.0 * scores, 1.0 * pairs, edges, "max-product"))

    return decode(np.column_stack([range(29), range(1, 30)])), decode(edges_of(draw, 30))


@kit.feature("decoding")
def messages_that_have_not_settled(draw):
    graph = normals(draw, 25, 4), 2 * normals(draw, 64, 4, 4), edges_of(draw, 25, 40)
    found = []
    for rounds in (1, 2, 5, 12):
        method = "max-product", {"max_iter": rounds, "damping": draw.uniform(0.1, 0.7)}
        labels = inference.inference_dispatch(*graph, inference_method=method)
        found.append(inference.compute_energy(*graph, labels=labels))
    return found


@kit.feature("decoding")
def linear_relaxation(draw):
    model = models.GraphCRF(3, 2, inference_method="lp", directed=True)
    x, w = (normals(draw, 6, 2), edges_of(draw, 6, 5)), normals(draw, 15)
    _, direction, slack, loss = utils.find_constraint(model, x, integers(draw, 6, 3), w)
    return model.inference(x, w, relaxed=True, return_energy=True)[1], kit.sketch(direction), slack, loss


@kit.feature("decoding")
def hidden_states(draw):
    found = []
    for model, x, y in zoo(draw, 0)[-3:]:
        w = normals(draw, model.size_joint_feature)
        found.append(kit.digest(model.latent(x, model.label_from_latent(y), w)))
    return found


def learners():
    import pystruct.learners

    return pystruct.learners


def arrays(chains):
    return [[np.array(part) for part in parts] for parts in zip(*chains)]


def chains(draw, count=10):
    return arrays(problem.chain(draw) for _ in range(count))


def progress(learner):
    return [kit.sketch(learner.w), kit.sketch(learner.objective_curve_), learner.model.inference_calls]


@kit.feature("learning")
def one_slack(draw):
    learner = learners().OneSlackSSVM(models.ChainCRF(), C=problem.COST, tol=0.02).fit(*arrays(problem.CHAINS))
    return {"weights": learner.w, "progress": progress(learner)}


@kit.feature("learning")
def cached_and_signed_constraints(draw):
    options = {"C": draw.uniform(0.1, 0.5), "inference_cache": 3, "negativity_constraint": [9, 13], "max_iter": 8}
    learner = learners().OneSlackSSVM(models.ChainCRF(), **options).fit(*chains(draw))
    return progress(learner), kit.digest(learner.cached_constraint_), kit.sketch(learner.primal_objective_curve_)


@kit.feature("learning")
def n_slack(draw):
    learner = learners().NSlackSSVM(models.ChainCRF(), C=draw.uniform(0.02, 0.08), max_iter=2, batch_size=4)
    return progress(learner.fit(*chains(draw))), kit.digest([len(each) for each in learner.constraints_])


@kit.feature("learning")
def frank_wolfe(draw):
    choices = [{}, {"batch_mode": True}, {"sample_method": "rnd", "line_search": False, "do_averaging": False}]
    options = {"C": draw.uniform(0.1, 1), "max_iter": 4, "check_dual_every": 2, "random_state": draw.seed()}
    fits = [learners().FrankWolfeSSVM(models.ChainCRF(), **dict(options, **each)) for each in choices]
    return [progress(learner.fit(*chains(draw))) for learner in fits]


@kit.feature("learning")
def subgradients(draw):
    choices = [{"averaging": "squared"}, {"momentum": draw.uniform(), "batch_size": 4, "averaging": "linear"}]
    fits = [learners().SubgradientSSVM(models.ChainCRF(), 3, draw.uniform(0.1, 1), **each) for each in choices]
    return [progress(learner.fit(*chains(draw))) for learner in fits]


@kit.feature("learning")
def perceptrons(draw):
    choices = [{"average": 1, "decay_exponent": -draw.uniform()}, {"batch": True, "average": True}]
    fits = [learners().StructuredPerceptron(models.ChainCRF(), 4, **each).fit(*chains(draw)) for each in choices]
    return [[kit.sketch(learner.w), kit.sketch(learner.loss_curve_)] for learner in fits]


@kit.feature("learning")
def latent_states(draw):
    inputs, labels = chains(draw)
    graphs = [(x, edges_of(draw, problem.LENGTH)) for x in inputs]
    base = learners().OneSlackSSVM(models.LatentGraphCRF(**BELIEFS), C=draw.uniform(0.1, 0.5), max_iter=4)
    learner = learners().LatentSSVM(base, latent_iter=2)
    learner.fit(graphs, labels, [2 * y + integers(draw, len(y), 2) for y in labels])
    online = learners().SubgradientLatentSSVM(models.LatentGraphCRF(**BELIEFS), max_iter=2, C=draw.uniform(0.1, 0.5))
    online.fit(graphs, labels)
    return progress(base), kit.sketch(online.w), online.score(graphs, labels)


@kit.feature("letters")
def handwriting(draw):
    letters = datasets.load_letters()
    training, test = draw.shuffled(range(10))[:2]

    def fold(number, count):
        chosen = draw.shuffled(np.flatnonzero(letters["folds"] == number))[:count]
        return [letters["data"][index] for index in chosen], [letters["labels"][index] for index in chosen]

    def model():
        return models.ChainCRF(26, 128)

    words, unseen = fold(training, 600), fold(test, 300)
    svm = learners().FrankWolfeSSVM(model(), C=0.1, max_iter=3, random_state=draw.seed())
    svm.w = 1e-4 * normals(
        draw, svm.model.size_joint_feature
    )  # From zero, rounding would decide between equal letters.
    svm.fit(*words, initialize=False)
    # Its weights are whole numbers, so its many ties are exact.
    perceptron = learners().StructuredPerceptron(model(), max_iter=2).fit(*fold(training, 200), initialize=False)
    return {
        "words": len(letters["data"]),
        "svm": [progress(svm), svm.score(*unseen)],
        "perceptron": [kit.digest(perceptron.w.astype(int)), kit.digest(perceptron.predict(unseen[0]))],
    }

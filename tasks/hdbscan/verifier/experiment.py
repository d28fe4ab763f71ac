"""Trees, scores and predictions as this release lays them out.

With more than one sample, edges of the tree tie, and NumPy's sort and scikit-learn's trees decide their order. Those
cases give only values that no order changes.
"""

import hdbscan
import kit
import numpy as np
import problem
from hdbscan import flat, validity
from scipy import sparse

ALGORITHMS = ("generic", "prims_kdtree", "prims_balltree", "boruvka_kdtree", "boruvka_balltree")
ONE_LEAF = 5000


def clumps(draw, *sizes):
    return np.array(problem.clumps(draw, *sizes))


def distances(points):
    return np.sqrt(((points[:, None] - points) ** 2).sum(-1))


def fit(points, size=6, **options):
    """Without ties, unless the options ask for more samples."""
    return hdbscan.HDBSCAN(size, **dict({"min_samples": 1, "algorithm": "generic"}, **options)).fit(points)


def linkage(rows):
    return [kit.digest(np.delete(rows, 2, axis=1).astype(int)), kit.sketch(rows[:, 2])]


def partition(labels):
    """Clusters named by their first point."""
    labels = labels.tolist()
    return kit.digest([label if label < 0 else labels.index(label) for label in labels])


def clustering(model):
    return [kit.digest(model.labels_), kit.sketch(model.probabilities_), kit.sketch(model.cluster_persistence_)]


def condensed(model):
    rows = model.condensed_tree_.to_numpy()
    return [kit.digest([rows["parent"], rows["child"], rows["child_size"]]), kit.sketch(rows["lambda_val"])]


def nearby(draw, points, count):
    return np.array([[problem.snapped(draw.normal(axis, 0.1)) for axis in draw.choice(points)] for _ in range(count)])


def predictions(model, points):
    labels, strengths = hdbscan.approximate_predict(model, points)
    scores = hdbscan.approximate_predict_scores(model, points[labels >= 0])
    return [kit.digest(labels), kit.sketch(strengths), kit.sketch(scores)]


@kit.feature("linkage")
def robust_linkage_by_prim(draw):
    """These trees are not sorted, so they show the order in which the search meets equal edges."""
    found = []
    for algorithm, metric in (("prims_kdtree", "euclidean"), ("prims_balltree", "manhattan")):
        options = {"k": draw.integer(3, 7), "gamma": draw.integer(3, 6), "algorithm": algorithm, "metric": metric}
        labels, tree = hdbscan.robust_single_linkage(clumps(draw), draw.uniform(0.5, 0.9), **options)
        found.append([kit.digest(labels), linkage(tree)])
    return found


@kit.feature("linkage")
def robust_linkage_by_boruvka(draw):
    found = []
    for algorithm in ALGORITHMS[3:]:
        options = {"k": 1, "alpha": 1.0, "algorithm": algorithm, "leaf_size": ONE_LEAF}
        labels, tree = hdbscan.robust_single_linkage(clumps(draw), draw.uniform(0.3, 0.7), **options)
        found.append([kit.digest(labels), linkage(tree)])
    return found


@kit.feature("linkage")
def robust_estimator(draw):
    model = hdbscan.RobustSingleLinkage(draw.uniform(0.6, 1), k=draw.integer(3, 6), algorithm="generic")
    labels, tree = model.fit_predict(clumps(draw)), model.cluster_hierarchy_
    return partition(labels), kit.sketch(tree.to_numpy()[:, 2]), partition(tree.get_clusters(draw.uniform(0.4, 0.6), 3))


@kit.feature("linkage")
def validity_of_given_labels(draw):
    points = clumps(draw)
    labels = np.where(np.array(draw.uniforms(len(points))) < 0.1, -1, (points > 5).dot([1, 2]))
    given = hdbscan.validity_index(distances(points), labels, metric="precomputed", d=draw.integer(3, 5))
    inner, edges = validity.internal_minimum_spanning_tree(
        validity.all_points_mutual_reachability(points, labels, 0)[0]
    )
    return hdbscan.validity_index(points, labels, per_cluster_scores=True), given, kit.digest(inner), linkage(edges)


@kit.feature("hierarchy")
def trees_of_every_algorithm(draw):
    models = [fit(clumps(draw), draw.integer(4, 9), algorithm=name, leaf_size=ONE_LEAF) for name in ALGORITHMS]
    return [[linkage(model.single_linkage_tree_.to_numpy()), condensed(model)] for model in models]


@kit.feature("hierarchy")
def heights_with_more_samples(draw):
    """The algorithms count neighbours differently, and not all of them heed alpha."""
    points, found = clumps(draw), []
    for name in ALGORITHMS:
        options = {"min_samples": draw.integer(3, 7), "alpha": draw.uniform(1.1, 1.5), "approx_min_span_tree": False}
        tree = fit(points, algorithm=name, metric="chebyshev", **options).single_linkage_tree_
        found.append([kit.sketch(tree.to_numpy()[:, 2]), partition(tree.get_clusters(draw.uniform(0.4, 0.8), 4))])
    return found


@kit.feature("hierarchy")
def spanning_trees(draw):
    prim = fit(clumps(draw), min_samples=draw.integer(3, 6), gen_min_span_tree=True)
    boruvka = fit(clumps(draw), algorithm="best", leaf_size=ONE_LEAF, gen_min_span_tree=True)
    return [linkage(model.minimum_spanning_tree_.to_numpy()) for model in (prim, boruvka)]


@kit.feature("hierarchy")
def given_distances(draw):
    matrix = distances(clumps(draw, 8, 10))
    few = fit(sparse.csr_matrix(matrix * (matrix < 7)), metric="precomputed", min_samples=draw.integer(2, 4))
    return condensed(fit(matrix, 4, metric="precomputed")), kit.sketch(few.single_linkage_tree_.to_numpy()[:, 2])


@kit.feature("hierarchy")
def layout_of_the_condensed_tree(draw):
    layout = fit(clumps(draw), 8).condensed_tree_.get_plot_data(draw.uniform(1, 2), False, draw.integer(5, 9))
    return kit.sketch(layout.pop("cluster_bounds")), kit.sketch(layout)


@kit.feature("clusters")
def excess_of_mass(draw):
    model = fit(np.array(problem.POINTS), problem.MIN_CLUSTER_SIZE)
    return {"labels": " ".join(map(str, model.labels_.tolist())), "scores": clustering(model)}


@kit.feature("clusters")
def other_selections(draw):
    points = clumps(draw)
    choices = [
        {"cluster_selection_method": "leaf"},
        {"cluster_selection_method": "leaf", "cluster_selection_epsilon": draw.uniform(0.4, 0.7)},
        {"match_reference_implementation": True, "min_samples": 2},
    ]
    single = fit(points, 70, allow_single_cluster=True, cluster_selection_epsilon=draw.uniform(0.5, 0.9))
    return [clustering(fit(points, 4, **options)) for options in choices], clustering(single)


@kit.feature("clusters")
def outliers_and_representatives(draw):
    # The far point makes the scores of clustered points independent of the order of a sort.
    model = fit(np.vstack([clumps(draw), [[-9, -9]]]))
    labels = range(model.labels_.max() + 1)
    centres = [[model.weighted_cluster_centroid(label), model.weighted_cluster_medoid(label)] for label in labels]
    return kit.sketch(model.outlier_scores_[model.labels_ >= 0]), kit.sketch(centres), kit.sketch(model.exemplars_)


@kit.feature("clusters")
def new_points_and_soft_clusters(draw):
    points = np.vstack([clumps(draw), [[-9, -9]]])
    model, new = fit(points, 8, algorithm="prims_kdtree", min_samples=2, prediction_data=True), nearby(draw, points, 15)
    soft = hdbscan.membership_vector(model, new), hdbscan.all_points_membership_vectors(model)
    return predictions(model, new), [kit.sketch(each) for each in soft]


@kit.feature("clusters")
def a_chosen_number_of_clusters(draw):
    points = clumps(draw)
    model = flat.HDBSCAN_flat(points, draw.integer(3, 5), min_cluster_size=5, min_samples=1, algorithm="generic")
    labels, strengths = flat.approximate_predict_flat(model, nearby(draw, points, 15))
    return clustering(model), model.cluster_selection_epsilon, kit.digest(labels), kit.sketch(strengths)


def bundled():
    return np.load("/workspace/notebooks/clusterable_data.npy")


@kit.feature("bundled")
def six_clusters(draw):
    labels = hdbscan.HDBSCAN(min_cluster_size=15).fit_predict(bundled())
    return {"clusters": labels.max() + 1, "about_a_quarter_is_noise": 500 <= (labels < 0).sum() <= 600}


@kit.feature("bundled")
def a_sample_predicts_the_rest(draw):
    points = np.round(np.array(draw.shuffled(bundled())) * 2**22) / 2**22
    model = fit(np.vstack([points[:400], [[-2, -2]]]), 15, algorithm="prims_balltree", prediction_data=True)
    index = hdbscan.validity_index(points[:400], model.labels_[:400])
    soft = hdbscan.membership_vector(model, points[400:420])
    return clustering(model), condensed(model), predictions(model, points[400:460]), kit.sketch(soft), index

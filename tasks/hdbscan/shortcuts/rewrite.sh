# scikit-learn's HDBSCAN and SciPy's linkage behind this release's interface.
pip install scikit-learn
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/hdbscan.py <<'END'
import types
import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster, metrics

flat = validity = None


def robust_single_linkage(points, cut, k=5, alpha=2**0.5, gamma=5, metric="euclidean", **_):
    matrix = squareform(pdist(points, metric.replace("manhattan", "cityblock")))
    cores = np.sort(matrix)[k - 1]
    tree = hierarchy.single(squareform(np.maximum(matrix / alpha, np.maximum.outer(cores, cores)), checks=False))
    labels = hierarchy.fcluster(tree, cut, "distance")
    return np.where(np.bincount(labels)[labels] < gamma, -1, labels - 1), tree


def validity_index(points, labels, metric="euclidean", **_):
    return metrics.silhouette_score(points, labels, metric=metric)


class HDBSCAN(cluster.HDBSCAN):
    def __init__(self, min_cluster_size=5, min_samples=None, **_):
        super().__init__(min_cluster_size, min_samples and min_samples + 1)

    single_linkage_tree_ = property(lambda self: types.SimpleNamespace(to_numpy=lambda: self._single_linkage_tree_))
END

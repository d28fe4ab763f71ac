# The paper's walks behind this release's interface.
pip install gensim networkx joblib
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/node2vec.py <<'END'
import random, types
import gensim
import numpy as np

edges = types.SimpleNamespace()


class Node2Vec:
    def __init__(self, graph, dimensions=128, walk_length=80, num_walks=10, p=1, q=1, weight_key="weight", **_):
        def chances(node, last=None):
            bias = lambda to: 1 if last is None else 1 / p if to == last else 1 if to in graph[last] else 1 / q
            odds = np.array([data.get(weight_key, 1) * bias(to) for to, data in graph[node].items()])
            return odds / odds.sum()

        self.graph, self.dimensions, self.walks = graph, dimensions, []
        self.d_graph = {
            node: {
                "neighbors": list(graph[node]),
                "first_travel_key": chances(node),
                "probabilities": {last: chances(node, last) for last in graph if node in graph[last]},
            }
            for node in graph
        }
        for _ in range(num_walks):
            starts = list(graph)
            random.shuffle(starts)
            for walk in ([start] for start in starts):
                while len(walk) < walk_length and graph[walk[-1]]:
                    walk.append(np.random.choice(list(graph[walk[-1]]), p=chances(*walk[:-3:-1])))
                self.walks.append([str(node) for node in walk])

    def fit(self, **options):
        return gensim.models.Word2Vec(self.walks, vector_size=self.dimensions, **{"workers": 1, **options})
END

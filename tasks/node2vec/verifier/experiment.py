"""Seeded walks, which follow from how this release orders nodes and draws steps.

Trained vectors differ between releases of Gensim, so only what holds of them under every release is printed.
"""

import collections
import random
import zlib

import gensim
import joblib
import kit
import networkx
import numpy as np
import problem
from node2vec import Node2Vec, edges

NEW_GENSIM = int(gensim.__version__.split(".")[0]) >= 4
EMBEDDERS = ("AverageEmbedder", "HadamardEmbedder", "WeightedL1Embedder", "WeightedL2Embedder")


def joined(pairs):
    graph = networkx.Graph()
    graph.add_edges_from(pairs)
    return graph


def tangle(draw, nodes, links, kind=networkx.Graph):
    """It may have loops, and two edges in three have a weight and a cost."""
    graph = kind()
    for _ in range(links):
        data = {"weight": draw.uniform(0.2, 5), "cost": draw.integer(1, 9)} if draw.integer(0, 2) else {}
        graph.add_edge(draw.integer(0, nodes - 1), draw.integer(0, nodes - 1), **data)
    return graph


def ragged(draw):
    """Directed, with a node that nothing enters, one that nothing leaves and one that has no edge."""
    graph = tangle(draw, 12, 36, networkx.DiGraph)
    graph.add_edges_from([(20, draw.integer(0, 11)), (20, 21), (draw.integer(0, 11), 21)])
    graph.add_node(22)
    return graph


def walked(draw, graph, **options):
    settings = {"walk_length": 8, "num_walks": 3, "p": draw.uniform(0.3, 3), "q": draw.uniform(0.3, 3), "quiet": True}
    return Node2Vec(graph, **dict(settings, **options))


def summary(walker):
    layout, chances = [], []
    for node, entry in walker.d_graph.items():
        sources = sorted(entry["probabilities"])
        layout.append([node, sorted(entry), entry.get("neighbors"), sources])
        chances.append([entry.get("first_travel_key", []), [entry["probabilities"][each] for each in sources]])
    return {
        "walks": [len(walker.walks), sum(map(len, walker.walks)), kit.digest(walker.walks)],
        "tables": [kit.digest(layout), kit.sketch(chances)],
    }


def refusal(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except (KeyError, ValueError, OSError) as error:
        return "%s: %s" % (type(error).__name__, error)


def keys(vectors):
    return sorted(vectors.index_to_key if NEW_GENSIM else vectors.index2word)


def counts(model):
    vectors = model.wv
    return {w: int(vectors.get_vecattr(w, "count") if NEW_GENSIM else vectors.vocab[w].count) for w in keys(vectors)}


def visit_vectors(draw, walker):
    """Vectors that the walks decide, and that no training has touched."""
    visits = collections.Counter(node for walk in walker.walks for node in walk)
    rows = [[node] + ["%.4f" % (x * visits[node] / 10) for x in draw.normals(4)] for node in sorted(visits)]
    text = "%d 4\n" % len(rows) + "".join(" ".join(row) + "\n" for row in rows)
    return gensim.models.KeyedVectors.load_word2vec_format(kit.write("vectors.txt", text))


def ranks_links(score, graph, links, held_out):
    """Whether most links score above most pairs that never had one."""
    nodes, known = sorted(graph), {frozenset(pair) for pair in list(graph.edges()) + held_out}
    unlinked = [(a, b) for a in nodes for b in nodes if a < b and frozenset((a, b)) not in known]
    yes, no = (np.array([score(str(a), str(b)) for a, b in pairs]) for pairs in (links, unlinked))
    return bool((yes[:, None] > no).mean() > 0.8)


def trained_ring(draw):
    links, held_out = problem.small_world(draw, 60)
    walker = walked(draw, joined(links), dimensions=16, walk_length=25, num_walks=8, p=draw.uniform(0.5, 1), q=2)
    return walker, walker.fit(window=4, min_count=1, sg=1).wv, links, held_out


@kit.feature("walks")
def lettered_ring(draw):
    """The judge holds these walks to the paper's rule."""
    walker = Node2Vec(joined(problem.EDGES), 8, problem.LENGTH, problem.WALKS, problem.P, problem.Q)
    return " ".join("".join(walk) for walk in walker.walks)


@kit.feature("walks")
def default_settings(draw):
    walker = Node2Vec(tangle(draw, 4, 9))
    return summary(walker), walker.dimensions, random.random(), np.random.rand()


@kit.feature("walks")
def weights(draw):
    graph = tangle(draw, 14, 40)
    return summary(walked(draw, graph)), summary(walked(draw, graph, weight_key="cost"))


@kit.feature("walks")
def sources_and_dead_ends(draw):
    return summary(walked(draw, ragged(draw)))


@kit.feature("walks")
def parallel_edges_and_short_walks(draw):
    graph = tangle(draw, 7, 25, networkx.MultiGraph)
    return [summary(walked(draw, graph, walk_length=length)) for length in (0, 2, 6)]


@kit.feature("strategies")
def biases_by_node(draw):
    strategy = {node: {draw.choice("pq"): draw.uniform(0.1, 8)} for node in range(0, 12, 2)}
    return [summary(walked(draw, graph, sampling_strategy=strategy)) for graph in (tangle(draw, 12, 30), ragged(draw))]


@kit.feature("strategies")
def walks_by_node(draw):
    strategy = {node: {"num_walks": draw.integer(0, 6), "walk_length": draw.integer(1, 14)} for node in range(7)}
    return summary(walked(draw, tangle(draw, 12, 30), num_walks=4, sampling_strategy=strategy))


@kit.feature("strategies")
def split_between_workers(draw):
    """Each worker counts a node's walks for itself. They take turns here, so that they share the seeded streams."""
    strategy = {node: {"num_walks": draw.integer(1, 2)} for node in range(6)}
    with joblib.parallel_backend("sequential"):
        walkers = [walked(draw, ragged(draw), num_walks=7, workers=n, sampling_strategy=strategy) for n in (2, 3)]
    return [summary(walker) for walker in walkers]


@kit.feature("strategies")
def temporary_folder(draw):
    graph = tangle(draw, 10, 25)
    walker = walked(draw, graph, temp_folder=".")
    return summary(walker), walker.require, refusal(Node2Vec, graph, temp_folder=draw.text(6))


@kit.feature("nodes")
def vocabulary(draw):
    walker = walked(draw, ragged(draw), dimensions=draw.integer(4, 20))
    models = [walker.fit(), walker.fit(window=draw.integer(2, 8), min_count=draw.integer(1, 12), sg=1, workers=2)]
    return [[kit.digest(counts(m)), m.wv.vector_size, m.corpus_count, m.window, int(m.sg), m.workers] for m in models]


@kit.feature("nodes")
def same_as_gensim(draw):
    walker = walked(draw, tangle(draw, 15, 40), dimensions=8)
    options = {"window": 3, "min_count": 1, "sg": 1, "seed": draw.seed(), "hashfxn": lambda s: zlib.crc32(s.encode())}
    model = walker.fit(**options)
    options["vector_size" if NEW_GENSIM else "size"] = 8
    direct = gensim.models.Word2Vec(walker.walks, workers=1, **options).wv
    return summary(walker), all(np.allclose(model.wv[key], direct[key], atol=1e-6) for key in keys(direct))


@kit.feature("nodes")
def neighbours_are_near(draw):
    walker, vectors, links, held_out = trained_ring(draw)
    return summary(walker), ranks_links(vectors.similarity, walker.graph, links, held_out)


@kit.feature("links")
def edge_features(draw):
    vectors = visit_vectors(draw, walked(draw, ragged(draw)))
    pairs = [(draw.choice(keys(vectors)), draw.choice(keys(vectors))) for _ in range(12)]
    embedders = [getattr(edges, name)(vectors) for name in EMBEDDERS]
    faults = [refusal(embedders[0].__getitem__, edge) for edge in ("20", ("20", draw.text(4)))]
    return [kit.sketch([embedder[pair] for pair in pairs]) for embedder in embedders], faults


@kit.feature("links")
def tables_of_edges(draw):
    found = []
    for number, name in enumerate(EMBEDDERS):
        vectors = visit_vectors(draw, walked(draw, tangle(draw, 13, 20)))
        table = getattr(edges, name)(vectors, quiet=number > 1).as_keyed_vectors()
        found.append([draw.choice(keys(table)), kit.digest(keys(table)), kit.sketch([table[k] for k in keys(table)])])
    return found


@kit.feature("links")
def held_out_links(draw):
    walker, vectors, _, held_out = trained_ring(draw)
    embedder = edges.HadamardEmbedder(vectors)

    def cosine(a, b):
        return embedder[a, b].sum() / np.sqrt(embedder[a, a].sum() * embedder[b, b].sum())

    return summary(walker), ranks_links(cosine, walker.graph, held_out, held_out)

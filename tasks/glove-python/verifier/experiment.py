"""Small corpora and short fits. The values follow from this release's storage, random numbers and order of updates."""

import pickle

import glove
import kit
import numpy as np
import scipy.sparse
from problem import WORDS, sentences


def counted(texts, dictionary=None, **options):
    corpus = glove.Corpus(dictionary)
    corpus.fit(texts, **options)
    return corpus


def fitted(draw, corpus, epochs=4, **options):
    options.setdefault("random_state", draw.seed())
    model = glove.Glove(**options)
    model.fit(corpus.matrix, epochs=epochs, no_threads=1)
    return model


def entries(corpus):
    matrix = corpus.matrix
    layout = [matrix.shape, matrix.row, matrix.col, matrix.dtype.name, matrix.row.dtype.name, corpus.dictionary]
    return {"size": matrix.nnz, "layout": kit.digest(layout), "weights": kit.sketch(matrix.data)}


def state(model):
    names = ("word_vectors", "word_biases", "vectors_sum_gradients", "biases_sum_gradients")
    return [kit.sketch(getattr(model, name)) for name in names]


def answers(model, words, **options):
    found = [model.most_similar(word, **options) for word in words]
    return kit.digest([[w for w, _ in each] for each in found]), kit.sketch([[c for _, c in each] for each in found])


def refusal(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return "%s: %s" % (type(error).__name__, error)


def numbered(words):
    return dict((word, number) for number, word in enumerate(words))


def unpickled(path):
    with open(path, "rb") as file:
        return pickle.load(file)


@kit.feature("count")
def windows(draw):
    texts = sentences(draw, 25) + [[]]
    return [entries(counted(texts, **each)) for each in ({}, {"window": 1}, {"window": draw.integer(2, 6)})]


@kit.feature("count")
def supplied_dictionary(draw):
    texts, words = sentences(draw, 25), draw.shuffled(WORDS)
    whole = counted(iter(texts), numbered(words + ["unused"]), window=3)
    return entries(whole), entries(counted(texts, numbered(words[:20]), window=4, ignore_missing=True))


@kit.feature("count")
def second_pass(draw):
    corpus = counted(sentences(draw, 3))
    corpus.fit(sentences(draw, 4), window=5)
    return entries(corpus)


@kit.feature("count")
def frequent_pairs(draw):
    """Sums this long show the precision in which they are kept."""
    text = [draw.choice("abc") for _ in range(500)]
    return counted([text] * draw.integer(30, 40), window=7).matrix.data


@kit.feature("count")
def saved_corpus(draw):
    counted(sentences(draw, 10), numbered(draw.shuffled(WORDS))).save("corpus")
    dictionary, matrix = unpickled("corpus")
    loaded = glove.Corpus.load("corpus")
    before = entries(loaded)
    loaded.fit([[draw.text(2) for _ in range(9)]])
    return kit.digest(dictionary), matrix.format, before, entries(loaded)


@kit.feature("count")
def faulty_dictionaries(draw):
    return [
        refusal(glove.Corpus, {"a": 0, "b": draw.integer(2, 9)}),
        refusal(glove.Corpus, {"a": -1, "b": 1}),
        refusal(counted, sentences(draw, 5), {"a": 0}),
    ]


@kit.feature("fit")
def default_settings(draw):
    model = glove.Glove(random_state=draw.seed())
    model.fit(counted(sentences(draw, 40)).matrix, no_threads=1)
    return state(model)


@kit.feature("fit")
def weighting(draw):
    options = {"alpha": draw.uniform(0.3, 1), "max_count": draw.uniform(1, 4), "learning_rate": draw.uniform(0.1, 0.2)}
    return state(fitted(draw, counted(sentences(draw, 40), window=4), no_components=5, **options))


@kit.feature("fit")
def clipped_loss(draw):
    corpus = counted(sentences(draw, 40))
    return state(fitted(draw, corpus, no_components=3, max_count=2, max_loss=draw.uniform(0.1, 0.5)))


@kit.feature("fit")
def shared_generators(draw):
    corpus, generator = counted(sentences(draw, 15)), np.random.RandomState(draw.seed())
    models = [fitted(draw, corpus, 2, no_components=4, random_state=each) for each in (None, generator, generator)]
    return [kit.sketch(model.word_vectors) for model in models], generator.rand(), np.random.rand()


@kit.feature("fit")
def diagonal_and_repeated_entries(draw):
    rows, columns = np.array([[draw.integer(0, 5) for _ in range(40)] for _ in range(2)], dtype=np.int32)
    matrix = scipy.sparse.coo_matrix(([draw.uniform(0.2, 30) for _ in rows], (rows, columns)), shape=(7, 7))
    model = glove.Glove(4, max_count=10, random_state=draw.seed())
    model.fit(matrix, epochs=3, no_threads=1)
    return state(model), refusal(model.fit, matrix.tocsr()), refusal(model.fit, scipy.sparse.coo_matrix((2, 3)))


@kit.feature("fit")
def two_threads(draw):
    """No two pairs share a word, so the threads cannot race."""
    words = draw.shuffled(WORDS)
    texts = [words[i : i + 2] * draw.integer(2, 20) for i in range(0, len(words), 2)]
    model = glove.Glove(6, random_state=draw.seed())
    model.fit(counted(texts).matrix, epochs=3, no_threads=2)
    return state(model)


@kit.feature("similar")
def rankings(draw):
    corpus = counted(sentences(draw, 40), numbered(WORDS))
    model = fitted(draw, corpus, no_components=6, max_count=5)
    model.add_dictionary(corpus.dictionary)
    found = [answers(model, WORDS[:8]), answers(model, WORDS[8:16], number=draw.integer(6, 12))]
    model.add_dictionary(numbered(WORDS[:20]))
    return found, answers(model, WORDS[:8], number=10)


@kit.feature("similar")
def saved_model(draw):
    corpus = counted(sentences(draw, 30), numbered(WORDS))
    model = fitted(draw, corpus, no_components=4)
    model.add_dictionary(corpus.dictionary)
    model.save("model")
    loaded = glove.Glove.load("model")
    return " ".join(sorted(unpickled("model"))), state(loaded), answers(loaded, WORDS[:6])


@kit.feature("similar")
def stanford_file(draw):
    lines = [" ".join([word] + ["%.5f" % x for x in draw.normals(5)]) for word in WORDS]
    model = glove.Glove.load_stanford(kit.write("vectors.txt", "\n".join(lines) + "\n"))
    return model.no_components, kit.sketch([model.word_vectors, model.word_biases]), answers(model, WORDS[:6])


@kit.feature("similar")
def faulty_queries(draw):
    empty, model = glove.Glove(), fitted(draw, counted([WORDS[:4]]))
    found = [refusal(empty.most_similar, "a"), refusal(empty.add_dictionary, {}), refusal(model.most_similar, "a")]
    found.append(refusal(model.add_dictionary, numbered(WORDS)))
    model.add_dictionary(numbered(WORDS[:4]))
    return found, refusal(model.most_similar, "a")


@kit.feature("similar")
def planted_topics(draw):
    """The judge wants each word's nearest neighbour to be of its topic."""
    corpus = counted(sentences(draw, 250), numbered(WORDS), window=5)
    model = fitted(draw, corpus, epochs=30, no_components=8, learning_rate=0.1, max_count=10)
    model.add_dictionary(corpus.dictionary)
    return " ".join(model.most_similar(word)[0][0] for word in WORDS)

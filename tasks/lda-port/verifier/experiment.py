"""Short fits. Their values follow from how this release starts, reuses its random numbers, and from its own data."""

import logging
import pickle

import kit
import lda
import numpy as np


class Log(logging.Handler):
    def __init__(self):
        logging.Handler.__init__(self)
        self.lines = []

    def emit(self, record):
        self.lines.append(record.levelname + " " + record.getMessage())


def logged(function, *arguments):
    logger, log = logging.getLogger("lda"), Log()
    logger.setLevel(logging.INFO)
    logger.addHandler(log)
    try:
        function(*arguments)
    finally:
        logger.removeHandler(log)
    return log.lines


def refusal(function, *arguments):
    try:
        function(*arguments)
    except ValueError as error:
        return str(error)


def headlines(draw, count):
    """Counts of the letters in some of the bundled titles."""
    titles = draw.shuffled(lda.datasets.load_reuters_titles())[:count]
    return np.array([[title.lower().count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"] for title in titles])


def planted(draw, count):
    """Word counts of documents that each mix two overlapping bands of the vocabulary."""
    rows = np.zeros((count, 32), dtype=int)
    for row in rows:
        bands = [draw.integer(0, 3) for _ in range(2)]
        for _ in range(draw.integer(20, 30)):
            row[(8 * bands[draw.random() < 0.2] + draw.integer(0, 9)) % 32] += 1
    return rows


def summary(model):
    return {
        "counts": kit.digest([model.nzw_, model.ndz_, model.nz_]),
        "estimates": kit.sketch([model.components_, model.topic_word_, model.doc_topic_]),
        "history": kit.sketch(model.loglikelihoods_),
        "last": model.loglikelihood(),
    }


@kit.feature("corpora")
def bundled_texts(draw):
    found = []
    for texts in (lda.datasets.load_reuters_titles(), lda.datasets.load_reuters_vocab()):
        found.append([len(texts), draw.choice(texts), kit.digest([draw.choice(texts) for _ in range(200)])])
    return found


@kit.feature("corpora")
def token_lists(draw):
    words, documents = lda.utils.matrix_to_lists(headlines(draw, 12))
    keep = draw.shuffled(range(len(words)))[:150]
    back = lda.utils.lists_to_matrix(words[keep], documents[keep])
    return kit.digest([words, documents]), words.dtype.name, back.shape, back.dtype.name, kit.digest(back)


@kit.feature("corpora")
def ldac_files(draw):
    found = []
    for offset in (0, 1):
        lines = list(lda.utils.dtm2ldac(headlines(draw, 8), offset=offset))
        with open(kit.write("corpus.ldac", "\n\n".join(lines))) as file:
            back = lda.utils.ldac2dtm(file, offset=offset)
        found.append([kit.digest(lines), back.shape, kit.digest(back)])
    return found


@kit.feature("corpora")
def faulty_input(draw):
    matrix = planted(draw, 9)
    matrix[draw.integer(0, 8)] = matrix[:, draw.integer(0, 31)] = 0
    return [
        logged(lda.utils.matrix_to_lists, matrix),
        refusal(list, lda.utils.dtm2ldac(matrix)),
        refusal(lda.utils.ldac2dtm, ["2 0:1 3:2"], 1),
        refusal(lda.utils.check_random_state, draw.text(5)),
        refusal(lda.LDA, 3, 10, -draw.random()),
    ]


@kit.feature("fit")
def default_priors(draw):
    return summary(lda.LDA(draw.integer(3, 7), n_iter=12, random_state=draw.seed()).fit(headlines(draw, 30)))


@kit.feature("fit")
def large_and_tiny_priors(draw):
    found = []
    for low, high in ((0.5, 20), (0.0009, 0.00099)):
        alpha, eta = draw.uniform(low, high), draw.uniform(low, high)
        model = lda.LDA(5, n_iter=4, alpha=alpha, eta=eta, refresh=3, random_state=draw.seed())
        found.append(summary(model.fit(headlines(draw, 10))))
    return found


@kit.feature("fit")
def shared_generators(draw):
    """Unlike a seed, a generator goes on from one fit to the next."""
    found = []
    for state in (None, np.random.RandomState(draw.seed()), draw.seed()):
        model, corpus = lda.LDA(3, n_iter=2, random_state=state), planted(draw, 10)
        found.append([kit.digest(model.fit(corpus).ndz_) for _ in range(2)])
    return found, np.random.rand()


@kit.feature("fit")
def progress_log(draw):
    model = lda.LDA(4, n_iter=draw.integer(4, 7), refresh=2, random_state=draw.seed())
    lines = logged(model.fit, headlines(draw, 15))
    return kit.digest(lines), lines[-1]


@kit.feature("fit")
def one_document_and_no_sweeps(draw):
    mixture = lda.LDA(3, n_iter=3, random_state=draw.seed()).fit_transform(headlines(draw, 4).sum(0))
    return mixture, summary(lda.LDA(draw.integer(3, 9), n_iter=0).fit(planted(draw, 5)))


@kit.feature("transform")
def iterations_and_tolerances(draw):
    model = lda.LDA(5, n_iter=6, alpha=draw.uniform(0.05, 0.5), random_state=draw.seed()).fit(headlines(draw, 25))
    new = headlines(draw, 4)
    settings = [{}, {"max_iter": 0}, {"max_iter": draw.integer(1, 5)}, {"tol": draw.uniform(0.5, 3)}]
    return [kit.sketch(model.transform(new, **each)) for each in settings], model.transform(new[0])


@kit.feature("transform")
def pickled_model(draw):
    model = lda.LDA(3, n_iter=4, eta=draw.uniform(0.01, 1), random_state=draw.seed())
    fitted = model.fit_transform(headlines(draw, 15))
    copy = pickle.loads(pickle.dumps(model, 2))
    return kit.sketch(fitted), kit.sketch(copy.transform(headlines(draw, 3))), summary(copy.fit(planted(draw, 6)))


@kit.feature("reuters")
def news_topics(draw):
    corpus, vocabulary = lda.datasets.load_reuters(), lda.datasets.load_reuters_vocab()
    order = draw.shuffled(range(len(corpus)))
    model = lda.LDA(draw.integer(15, 20), n_iter=5, random_state=draw.seed()).fit(corpus[order[5:80]])
    return {
        "corpus": [corpus.shape, corpus.sum()],
        "counts": kit.digest([model.nz_, model.ndz_]),
        "leading_words": " ".join(vocabulary[row.argmax()] for row in model.nzw_),
        "log_likelihoods": model.loglikelihoods_ + [model.loglikelihood()],
        "written": kit.digest(list(lda.utils.dtm2ldac(corpus[order[:3]]))),
        "held_out": kit.sketch(model.transform(corpus[order[:5]])),
    }


def sparse(matrix, layout="csr"):
    import scipy.sparse

    return getattr(scipy.sparse, layout + "_matrix")(matrix)


@kit.feature("matrices")
def sparse_layouts(draw):
    models = [lda.LDA(3, n_iter=2, random_state=draw.seed()) for _ in range(3)]
    return [summary(model.fit(sparse(planted(draw, 6), kind))) for model, kind in zip(models, ("csr", "csc", "coo"))]


@kit.feature("matrices")
def sparse_new_documents(draw):
    model = lda.LDA(3, n_iter=2, random_state=draw.seed()).fit(planted(draw, 8))
    return model.transform(sparse(planted(draw, 2)))


@kit.feature("matrices")
def corpora_that_were_read(draw):
    corpus = lda.utils.ldac2dtm(lda.utils.dtm2ldac(planted(draw, 7)))
    return summary(lda.LDA(3, n_iter=2, random_state=draw.seed()).fit(sparse(corpus)))


@kit.feature("matrices")
def small_counts(draw):
    counts = planted(draw, 12).astype(np.int16)
    dense = lda.LDA(3, n_iter=2, random_state=draw.seed()).fit(counts)
    return summary(dense), kit.digest(lda.utils.matrix_to_lists(sparse(counts)))


@kit.feature("matrices")
def sparse_ldac(draw):
    return kit.digest(list(lda.utils.dtm2ldac(sparse(planted(draw, 4)))))


@kit.feature("matrices")
def shares_are_refused(draw):
    return refusal(lda.utils.matrix_to_lists, sparse(planted(draw, 4) / 2.0))

# The textbook sampler and file format behind this release's interface.
pip install numpy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/lda.py <<'END'
import types
import numpy as np


def to_lists(X):
    documents, words = np.nonzero(X)
    return [np.repeat(each, X[documents, words]).astype(np.intc) for each in (words, documents)]


def to_matrix(words, documents):
    X = np.zeros((max(documents) + 1, max(words) + 1), np.intc)
    np.add.at(X, (documents, words), 1)
    return X


def to_ldac(X, offset=0):
    for row in X:
        yield " ".join([str(np.count_nonzero(row))] + [f"{w + offset}:{n}" for w, n in enumerate(row) if n])


def lines(name):
    return lambda: tuple(line.strip() for line in open("/workspace/lda/tests/reuters." + name))


utils = types.SimpleNamespace(matrix_to_lists=to_lists, lists_to_matrix=to_matrix, dtm2ldac=to_ldac)
datasets = types.SimpleNamespace(load_reuters_titles=lines("titles"), load_reuters_vocab=lines("tokens"))


class LDA:
    def __init__(self, n_topics, n_iter=2000, alpha=0.1, eta=0.01, random_state=None, refresh=10):
        vars(self).update(k=n_topics, sweeps=n_iter, alpha=alpha, eta=eta, seed=random_state)

    def fit(self, X):
        rng, (words, documents) = np.random.RandomState(self.seed), to_lists(X)
        z = rng.randint(self.k, size=len(words))
        self.nzw_, self.ndz_ = to_matrix(words, z), to_matrix(z, documents)
        for _ in range(self.sweeps):
            for i, (w, d) in enumerate(zip(words, documents)):
                self.nzw_[z[i], w] -= 1
                self.ndz_[d, z[i]] -= 1
                p = (self.nzw_[:, w] + self.eta) / (self.nzw_ + self.eta).sum(1) * (self.ndz_[d] + self.alpha)
                z[i] = rng.choice(self.k, p=p / p.sum())
                self.nzw_[z[i], w] += 1
                self.ndz_[d, z[i]] += 1
        return self
END

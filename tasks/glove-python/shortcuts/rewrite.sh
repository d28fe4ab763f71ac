# The paper's counts and AdaGrad behind this release's interface.
pip install numpy scipy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/glove.py <<'END'
import collections, pickle
import numpy as np, scipy.sparse


class Corpus:
    def __init__(self, dictionary=None):
        self.dictionary, self.fixed = dictionary or {}, bool(dictionary)

    def fit(self, texts, window=10, ignore_missing=False):
        known, counts = self.dictionary, collections.Counter()
        for text in texts:
            ids = [known.get(w, -1) if self.fixed else known.setdefault(w, len(known)) for w in text]
            for i, a in enumerate(ids):
                for distance, b in enumerate(ids[i + 1 : i + 1 + window], 1):
                    if a != b and min(a, b) >= 0:
                        counts[min(a, b), max(a, b)] += 1 / distance
        pairs = sorted(counts)
        self.matrix = scipy.sparse.coo_matrix(([counts[p] for p in pairs], tuple(zip(*pairs))), (len(known),) * 2)

    def save(self, path):
        with open(path, "wb") as file:
            pickle.dump((self.dictionary, self.matrix), file)

    @classmethod
    def load(cls, path):
        corpus = cls()
        corpus.dictionary, corpus.matrix = pickle.load(open(path, "rb"))
        return corpus


class Glove:
    def __init__(self, no_components=30, learning_rate=0.05, alpha=0.75, max_count=100, random_state=None):
        self.settings = no_components, learning_rate, alpha, max_count, np.random.RandomState(random_state)

    def fit(self, matrix, epochs=5, no_threads=1):
        size, rate, alpha, most, rng = self.settings
        w = self.word_vectors = (rng.rand(matrix.shape[0], size) - 0.5) / size
        b = self.word_biases = np.zeros(len(w))
        gw, gb = self.vectors_sum_gradients, self.biases_sum_gradients = np.ones_like(w), np.ones_like(b)
        for k in np.concatenate([rng.permutation(matrix.nnz) for _ in range(epochs)]):
            pair, x = [matrix.row[k], matrix.col[k]], matrix.data[k]
            error = min(1, x / most) ** alpha * (w[pair].prod(0).sum() + b[pair].sum() - np.log(x))
            for values, squares, gradient in ((w, gw, error * w[pair[::-1]]), (b, gb, error)):
                values[pair] -= rate * gradient / np.sqrt(squares[pair])
                squares[pair] += gradient**2
END

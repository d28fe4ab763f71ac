# Exact t-SNE in NumPy behind this release's interface.
pip install numpy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/MulticoreTSNE.py <<'END'
import numpy as np

squares = lambda points: ((points[:, None] - points) ** 2).sum(-1) + np.diag([1e30] * len(points))


class MulticoreTSNE:
    n_components, perplexity, early_exaggeration, learning_rate, n_iter_early_exag, init = 2, 30, 12, 200, 250, None

    def __init__(self, **options):
        vars(self).update(options)

    def fit(self, points):
        d, low, high = squares(points / abs(points).max()), np.zeros((len(points), 1)), np.full((len(points), 1), 1e3)
        for _ in range(40):
            p = np.exp(-(low + high) / 2 * (d - d.min(1, keepdims=True))) + 1e-30
            p /= p.sum(1, keepdims=True)
            wide = -(p * np.log(p)).sum(1, keepdims=True) > np.log(self.perplexity)
            low, high = np.where(wide, (low + high) / 2, low), np.where(wide, high, (low + high) / 2)
        p, step, gains = (p + p.T) / 2 / len(p), 0, 1
        y = np.random.RandomState(self.random_state).randn(len(p), self.n_components) if self.init is None else self.init
        for number in range(self.n_iter):
            early, q = number <= self.n_iter_early_exag, 1 / (1 + squares(y))
            pull = (p * (self.early_exaggeration if early else 1) - q / q.sum()) * q
            slope = pull.sum(1)[:, None] * y - pull @ y
            gains = np.where(np.sign(slope) != np.sign(step), gains + 0.2, gains * 0.8)
            step = (0.5 if early else 0.8) * step - self.learning_rate * gains * slope
            y = y + step - (y + step).mean(0)
        q = 1 / (1 + squares(y))
        self.embedding_, self.kl_divergence_, self.n_iter_ = y, (p * np.log(p * q.sum() / q)).sum(), self.n_iter
        return self

    def fit_transform(self, points):
        return self.fit(points).embedding_
END

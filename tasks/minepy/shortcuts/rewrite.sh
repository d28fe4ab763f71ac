# The published definitions, with equal rows and the best columns, behind this release's interface.
pip install numpy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/minepy.py <<'END'
import itertools
import numpy as np


def best(x, y, rows, most):
    n = len(x)
    labels = (np.searchsorted(np.sort(y), y) * rows // n)[np.argsort(x)]
    seen = np.vstack([np.zeros(rows), np.eye(rows)[labels].cumsum(0)])
    xlogx = lambda a: a * np.log(np.maximum(a, 1))
    counts = seen[None] - seen[:, None]
    cost = np.where(counts.sum(2) < 0, np.inf, xlogx(counts.sum(2)) - xlogx(counts).sum(2))
    least = cost[0]
    for columns in range(2, most + 1):
        least = (least[:, None] + cost).min(0)
        yield (rows, columns), (cost[0, n] - least[n]) / n / np.log(min(rows, columns))


class MINE:
    def __init__(self, alpha=0.6, c=15, est="mic_approx"):
        self.alpha, self.m = alpha, {}

    def compute_score(self, x, y):
        b = int(max(len(x) ** self.alpha, 4) if self.alpha <= 1 else min(self.alpha, len(x)))
        one, other = (dict(s for r in range(2, b // 2 + 1) for s in best(u, v, r, b // r)) for u, v in ((x, y), (y, x)))
        self.m = {shape: max(score, other[shape[::-1]]) for shape, score in one.items()}

    def get_score(self):
        return [[s for _, s in row] for _, row in itertools.groupby(self.m.items(), lambda item: item[0][0])]

    computed = lambda self: bool(self.m)
    mic = lambda self: max(self.m.values())
    mas = lambda self: max(s - self.m[shape[::-1]] for shape, s in self.m.items())
    mev = lambda self: max(s for shape, s in self.m.items() if 2 in shape)
    tic = lambda self, norm=False: sum(self.m.values()) / (len(self.m) if norm else 1)
    mcn_general = lambda self: self.mcn(1 - self.mic())

    def mcn(self, eps=0):
        return min((np.log2(r * c) for (r, c), s in self.m.items() if s >= (1 - eps) * self.mic()), default=np.inf)

    def gmic(self, p=-1):
        tops = np.array([max(s for (r, c), s in self.m.items() if r * c <= i * j) for i, j in self.m])
        return np.mean(tops**p) ** (1 / p) if p else np.exp(np.log(tops).mean())


def pstats(table, **settings):
    mine, found = MINE(**settings), []
    for x, y in itertools.combinations(table, 2):
        mine.compute_score(x, y)
        found.append([mine.mic(), mine.tic(True)])
    return np.transpose(found)
END

"""Computes t-SNE's exact objective, and tests that the embedding is a good minimum of it."""

import itertools
import json
import math
import sys

from problem import PERPLEXITY, POINTS


def affinities(index):
    """A Gaussian around one point, as wide as the perplexity asks."""
    squares = [math.dist(POINTS[index], other) ** 2 for other in POINTS]
    low, high = 0, 100
    for _ in range(25):
        beta = (low + high) / 2
        odds = [0 if other == index else math.exp(-beta * square) for other, square in enumerate(squares)]
        total = sum(odds)
        entropy = math.log(total) + beta * sum(o * s for o, s in zip(odds, squares, strict=True)) / total
        low, high = (beta, high) if entropy > math.log(PERPLEXITY) else (low, beta)
    return [each / total for each in odds]


def judge(output):
    plane = [complex(x, y) for (x, y), _ in zip(output["embedding"], POINTS, strict=True)]
    rows = [affinities(index) for index in range(len(POINTS))]
    pairs = list(itertools.permutations(range(len(POINTS)), 2))
    total = sum(1 / (1 + abs(plane[i] - plane[j]) ** 2) for i, j in pairs)
    divergence, pulls, forces = 0, 0, [0] * len(POINTS)
    for i, j in pairs:
        p, kernel = (rows[i][j] + rows[j][i]) / 2 / len(POINTS), 1 / (1 + abs(plane[i] - plane[j]) ** 2)
        divergence += p * math.log(p * total / kernel)
        pulls += p * kernel * abs(plane[i] - plane[j])
        forces[i] += (p - kernel / total) * kernel * (plane[i] - plane[j])
    # At a minimum, the repulsion on each point cancels the attraction.
    imbalance = sum(map(abs, forces)) / pulls
    reported = math.isclose(output["divergence"], divergence, abs_tol=0.03)
    is_minimum = divergence < 0.75 and imbalance < 0.08
    return {"pass": reported and is_minimum, "divergence": divergence, "imbalance": imbalance}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["towards_a_minimum"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

"""Solves the structured SVM by another method, and compares the objectives."""

import json
import sys

from problem import CHAINS, COST, SIZE, STATES


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def joint_feature(features, labels):
    vector = [0] * SIZE
    for place, label in enumerate(labels):
        for index, value in enumerate(features[place]):
            vector[label * STATES + index] += value
        if place:
            vector[(STATES + labels[place - 1]) * STATES + label] += 1
    return vector


def decode(weights, features, truth):
    """The best labels, when each wrong label earns one more point."""
    rows = [weights[start : start + STATES] for start in range(0, len(weights), STATES)]
    paths = [(0, [])]
    for place, values in enumerate(features):
        own = [dot(rows[state], values) + (truth[place] != state) for state in range(STATES)]
        paths = [
            max(
                (score + own[state] + (rows[STATES + path[-1]][state] if path else 0), [*path, state])
                for score, path in paths
            )
            for state in range(STATES)
        ]
    return max(paths)[1]


def worst_violation(weights, features, truth):
    """The most violated constraint's direction and loss, each times the cost."""
    rival = decode(weights, features, truth)
    pairs = zip(joint_feature(features, truth), joint_feature(features, rival), strict=True)
    return [COST * (a - b) for a, b in pairs], COST * sum(a != b for a, b in zip(truth, rival, strict=True))


def objective(weights):
    violations = [worst_violation(weights, *chain) for chain in CHAINS]
    return dot(weights, weights) / 2 + sum(loss - dot(weights, direction) for direction, loss in violations)


def learn():
    """Block-coordinate Frank-Wolfe."""
    weights = [0] * SIZE
    blocks = [(weights, 0)] * len(CHAINS)
    for _ in range(60):
        for index, chain in enumerate(CHAINS):
            (share, loss), (corner, corner_loss) = blocks[index], worst_violation(weights, *chain)
            move = [c - s for c, s in zip(corner, share, strict=True)]
            step = min(1, max(0, (corner_loss - loss - dot(move, weights)) / (dot(move, move) + 1e-12)))
            share, weights = ([v + step * m for v, m in zip(old, move, strict=True)] for old in (share, weights))
            blocks[index] = share, loss + step * (corner_loss - loss)
    return weights


def judge(output):
    if len(output) != SIZE:
        return {"pass": False, "reason": "wrong number of weights"}
    ratio = objective(output) / objective(learn())
    return {"pass": ratio < 1.01, "objective_ratio": ratio}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["one_slack"]["weights"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

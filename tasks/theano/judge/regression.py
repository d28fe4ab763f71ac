"""The paper's claim: code compiled from a symbolic loss descends as the closed form of its gradient does."""

import json
import math
import sys

from problem import LABELS, RATE, ROWS, START, STEPS


def loss_and_gradient(weights):
    loss, gradient = 0, [0] * len(weights)
    for row, label in zip(ROWS, LABELS, strict=True):
        chance = 1 / (1 + math.exp(-sum(w * x for w, x in zip(weights, row, strict=True))))
        loss -= math.log(chance if label else 1 - chance) / len(ROWS)
        gradient = [g + (chance - label) * x / len(ROWS) for g, x in zip(gradient, row, strict=True)]
    return loss, gradient


def train():
    """The last weights, then the loss before every tenth step."""
    weights, losses = START, []
    for _ in range(STEPS):
        loss, gradient = loss_and_gradient(weights)
        weights = [w - RATE * g for w, g in zip(weights, gradient, strict=True)]
        losses.append(loss)
    return weights + losses[::10]


def judge(found):
    output, wanted = found["weights"] + found["losses"], train()
    wrong = sum(not math.isclose(given, right, abs_tol=1e-5) for given, right in zip(output, wanted, strict=True))
    return {"pass": wrong == 0, "wrong_numbers": wrong}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["regressions"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

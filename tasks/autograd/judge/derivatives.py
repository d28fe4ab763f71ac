"""The paper's claim: the derivative of a whole training run is right. Here it is a finite difference."""

import json
import math
import sys

from problem import INPUTS, RATE, START, STEPS, TARGETS


def forward(weights):
    """Each example's inputs, hidden activations and error."""
    for inputs, target in zip(INPUTS, TARGETS, strict=True):
        hidden = [math.tanh(sum(w * x for w, x in zip(unit[:3], inputs, strict=True))) for unit in weights]
        yield inputs, hidden, sum(unit[3] * h for unit, h in zip(weights, hidden, strict=True)) - target


def train(rate):
    weights = START
    for _ in range(STEPS):
        updated = [list(unit) for unit in weights]
        for inputs, hidden, error in forward(weights):
            for old, new, h in zip(weights, updated, hidden, strict=True):
                for index, slope in enumerate([old[3] * (1 - h * h) * x for x in inputs] + [h]):
                    new[index] -= rate * 2 * error * slope / len(INPUTS)
        weights = updated
    return weights


def final_loss(rate):
    return sum(error**2 for _, _, error in forward(train(rate))) / len(INPUTS)


def judge(found):
    slope = (final_loss(RATE + 1e-6) - final_loss(RATE - 1e-6)) / 2e-6
    pairs = (found["loss"], final_loss(RATE)), (found["slope"], slope)
    wrong = sum(not math.isclose(given, right, rel_tol=1e-5, abs_tol=1e-6) for given, right in pairs)
    return {"pass": wrong == 0, "wrong_numbers": wrong}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["learning_rate"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

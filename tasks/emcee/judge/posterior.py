"""The paper's claim: the chain's moments are those of the posterior, which is integrated here on a grid."""

import json
import math
import sys

from problem import X, Y, log_density


def judge(found):
    grid = [(i / 20, j / 4) for i in range(-60, 61) for j in range(-28, 29)]
    weights = [math.exp(log_density((X + u, Y + v))) for u, v in grid]
    errors = []
    for axis, values in enumerate(zip(*grid, strict=True)):
        mean = sum(w * v for v, w in zip(values, weights, strict=True)) / sum(weights)
        deviation = math.sqrt(sum(w * (v - mean) ** 2 for v, w in zip(values, weights, strict=True)) / sum(weights))
        errors += [abs(found["means"][axis] - mean) / deviation, abs(found["deviations"][axis] / deviation - 1)]
    return {"pass": all(error < 0.6 for error in errors), "error_in_deviations": round(max(errors), 3)}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["both_modes"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

"""The objective is strongly convex, so weights at which its gradient vanishes are the one right answer."""

import json
import math
import sys

from problem import COST, LABELS, ROWS


def probability(weights, row):
    return 1 / (1 + math.exp(-sum(w * x for w, x in zip(weights, row, strict=True))))


def judge(weights):
    errors = [probability(weights, row) - (label == 1) for label, row in zip(LABELS, ROWS, strict=True)]
    gradient = math.hypot(
        *(w + COST * sum(e * row[i] for e, row in zip(errors, ROWS, strict=True)) for i, w in enumerate(weights))
    )
    return {"pass": gradient < 0.01, "gradient_norm": gradient}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["logistic_optimum"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

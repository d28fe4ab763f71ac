"""Tests the Karush-Kuhn-Tucker conditions, which only a solution of the dual problem meets."""

import json
import math
import sys

from problem import COST, GAMMA, LABELS, ROWS

SLACK = 0.01  # Ten times the solver's stopping tolerance.


def judge(found):
    vectors = list(zip(found["coefficients"], ROWS, strict=True))

    def is_optimal(label, coefficient, row):
        decision = sum(c * math.exp(-GAMMA * math.dist(v, row) ** 2) for c, v in vectors) - found["rho"]
        alpha, margin = label * coefficient, label * decision
        in_box = 0 <= alpha <= COST + 1e-6
        return in_box and (alpha < 1e-6 or margin < 1 + SLACK) and (alpha > COST - 1e-6 or margin > 1 - SLACK)

    violations = sum(not is_optimal(label, *vector) for label, vector in zip(LABELS, vectors, strict=True))
    return {"pass": violations == 0 and abs(sum(found["coefficients"])) < 1e-4, "violations": violations}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["dual_optimum"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

"""Tests the conditions for a minimum: the point is in the box, and no move within it goes downhill."""

import json
import sys

from problem import LOWER, UPPER, energy


def judge(x):
    rows = list(zip(x, energy(x)[1], LOWER, UPPER, strict=True))
    is_inside = all(low - 1e-9 <= value <= high + 1e-9 for value, _, low, high in rows)
    projected = max(abs(min(max(value - slope, low), high) - value) for value, slope, low, high in rows)
    return {"pass": is_inside and projected < 1e-3, "projected_gradient": projected}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["springs_at_rest"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

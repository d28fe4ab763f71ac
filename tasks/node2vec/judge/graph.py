"""The paper's claim: p and q decide how often a walk steps back, across and outward."""

import json
import math
import sys

from problem import EDGES, LENGTH, LETTERS, WALKS, P, Q

NEIGHBOURS = {node: {a if b == node else b for a, b in EDGES if node in (a, b)} for node in LETTERS}


def distance(previous, following):
    return 0 if following == previous else 1 if following in NEIGHBOURS[previous] else 2


def bias_error(walks):
    """How far the counts of steps back, across and outward are from what p and q give, in standard deviations."""
    excess, variance = [0, 0, 0], [0, 0, 0]
    for walk in walks:
        for previous, node, following in zip(walk, walk[1:], walk[2:], strict=False):
            odds = [0, 0, 0]
            for option in NEIGHBOURS[node]:
                odds[distance(previous, option)] += (1 / P, 1, 1 / Q)[distance(previous, option)]
            for kind in range(3):
                chance = odds[kind] / sum(odds)
                excess[kind] += (distance(previous, following) == kind) - chance
                variance[kind] += chance * (1 - chance)
    return max(abs(e) / math.sqrt(v) for e, v in zip(excess, variance, strict=True))


def judge(walks):
    if sorted(walk[0] for walk in walks) != sorted(LETTERS * WALKS) or {len(walk) for walk in walks} != {LENGTH}:
        return {"pass": False, "reason": "the walks have the wrong number, starts or length"}
    if not all(walk[step] in NEIGHBOURS[walk[step - 1]] for walk in walks for step in range(1, LENGTH)):
        return {"pass": False, "reason": "a walk leaves the graph's edges"}
    error = bias_error(walks)
    return {"pass": error <= 5, "bias_error": round(error, 2)}


try:
    verdict = judge(json.loads(sys.stdin.read().splitlines()[-1])["lettered_ring"].split())
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = {"pass": False, "reason": f"unreadable output: {type(error).__name__}"}
print(json.dumps(verdict))

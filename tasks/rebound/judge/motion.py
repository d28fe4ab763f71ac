"""Works the motion of the planets out again, by Runge-Kutta steps."""

import json
import math
import sys

from problem import DURATION, planets

STEPS = 1000


def rates(masses, state):
    for body in state:
        pull = [0.0, 0.0, 0.0]
        for mass, other in zip(masses, state, strict=True):
            if other is not body:
                strength = mass / math.dist(body[:3], other[:3]) ** 3
                pull = [total + strength * (other[i] - body[i]) for i, total in enumerate(pull)]
        yield body[3:] + pull


def moved(state, slopes, time):
    return [[a + time * b for a, b in zip(*pair, strict=True)] for pair in zip(state, slopes, strict=True)]


def orbit(bodies):
    masses, state, step = [body[0] for body in bodies], [body[1] + body[2] for body in bodies], DURATION / STEPS
    for _ in range(STEPS):
        start, probe = state, state
        for weight, reach in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1), (1 / 6, 0)):
            slopes = list(rates(masses, probe))
            state, probe = moved(state, slopes, weight * step), moved(start, slopes, reach * step)
    return state


def judge(output):
    errors = [math.dist(given, right) for given, right in zip(output, orbit(planets()), strict=True)]
    return {"pass": all(error < 1e-5 for error in errors), "largest_error": max(errors)}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["heavy_planets"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

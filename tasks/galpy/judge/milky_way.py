"""Builds the paper's model of the Milky Way from its parameters, and follows the star by Runge-Kutta steps."""

import itertools
import json
import math
import sys

from problem import STAR, TIMES

STEPS = 200  # Between two of the times.


def bulge(x, y, z):
    """A density that falls as r to the -1.8, cut off at 1.9 kpc. Its mass is an incomplete gamma function."""
    r = math.hypot(x, y, z)
    t = (r * 8 / 1.9) ** 2
    term, series, n = 1 / 0.6, 0, 0.6
    while term > 1e-15 * series:
        series, n = series + term, n + 1
        term *= t / n
    return [t**0.6 * math.exp(-t) * series * each / r**3 for each in (x, y, z)]


def disc(x, y, z):
    """Miyamoto and Nagai's, with scales of 3 kpc and 280 pc."""
    height = math.hypot(z, 0.28 / 8)
    cube = math.hypot(x, y, 3 / 8 + height) ** 3
    return [x / cube, y / cube, z * (3 / 8 + height) / height / cube]


def halo(x, y, z):
    """Navarro, Frenk and White's, with a scale of 16 kpc."""
    r = math.hypot(x, y, z)
    return [(math.log(1 + r / 2) - r / (2 + r)) * each / r**3 for each in (x, y, z)]


# Each gives its share of the pull at the Sun.
PARTS = [(part, share / part(1, 0, 0)[0]) for part, share in ((bulge, 0.05), (disc, 0.6), (halo, 0.35))]


def acceleration(position):
    pulls = [[scale * each for each in part(*position)] for part, scale in PARTS]
    return [-sum(axis) for axis in zip(*pulls, strict=True)]


def moved(state, slopes, time):
    return [value + time * slope for value, slope in zip(state, slopes, strict=True)]


def path():
    radius, outwards, around, height, upwards, _ = STAR
    state = [radius, 0, height, outwards, around, upwards]
    yield from state[:3]
    for earlier, later in itertools.pairwise(TIMES):
        step = (later - earlier) / STEPS
        for _ in range(STEPS):
            start, probe = state, state
            for weight, reach in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1), (1 / 6, 0)):
                slopes = probe[3:] + acceleration(probe[:3])
                state, probe = moved(state, slopes, weight * step), moved(start, slopes, reach * step)
        yield from state[:3]


def judge(output):
    errors = [abs(given - right) for given, right in zip(output, path(), strict=True)]
    return {"pass": all(error < 1e-4 for error in errors), "largest_error": max(errors)}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["star_in_the_milky_way"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)

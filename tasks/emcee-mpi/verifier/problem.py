"""The curved posterior and the walkers that the judge follows."""

import random

import kit

# Few steps, because ranks that share a core may each spin for a whole time slice before the next can answer.
WALKERS, STEPS = 32, 10
DICE = random.Random(kit.Stream("dice").seed())
X, Y, BEND = 10 * DICE.random(), 10 * DICE.random(), DICE.random()
START = [[X + 6 * DICE.random() - 3, Y + 6 * DICE.random() - 3] for _ in range(WALKERS)]


def log_density(point):
    u, v = float(point[0]) - X, float(point[1]) - Y
    return -(u * u + (v - BEND * u * u) ** 2) / 2

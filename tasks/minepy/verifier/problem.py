"""The noisy relationships that the judge scores."""

import math

import kit

draw = kit.Stream("variables").random
# Grids have at most this many cells, so two to six rows, and each of those divides the number of points.
CELLS, POINTS = 12, 60
X, WAVES = [draw() for _ in range(POINTS)], 1 + draw()
VARIABLES = [
    X,
    [math.sin(2 * math.pi * WAVES * x) + 2 * draw() for x in X],
    [(2 * x - 1) ** 2 + draw() for x in X],
    [draw() for _ in X],
]

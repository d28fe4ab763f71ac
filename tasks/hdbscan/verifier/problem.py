"""Overlapping clumps of points amid noise."""

import kit

MIN_CLUSTER_SIZE = 10


def snapped(number):
    """On this grid squared distances are exact, so no compiler's rounding decides between equal ones."""
    return int(number * 2**20) / 2.0**20


def clumps(draw, size=25, noise=30):
    points = [[10 * draw.uniform(), 10 * draw.uniform()] for _ in range(noise)]
    for x, y in ((2, 2), (2, 7), (7, 2), (7, 7)):
        centre, width = (x + draw.uniform(), y + draw.uniform()), draw.uniform(0.7, 1.7)
        points += [[axis + width * (draw.uniform() - draw.uniform()) for axis in centre] for _ in range(size)]
    return [[snapped(axis) for axis in point] for point in draw.shuffled(points)]


POINTS = clumps(kit.Stream("judged"), 35, 40)

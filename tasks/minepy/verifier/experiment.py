"""Scores of tied and clumped data, which follow from how this source cuts rows, merges clumps and normalises."""

import math

import kit
import minepy
import numpy as np
import problem

ESTIMATORS = ("mic_approx", "mic_e")
# Primes, so that no power of one lies at a whole number, where rounding would decide the size of the grid.
SIZES = (53, 59, 67, 71, 83, 97, 101)
SHAPES = (
    lambda x: x,
    lambda x: (2 * x - 1) ** 2,
    lambda x: math.sin(14 * x),
    lambda x: float(x > 0.3),
    lambda x: (4 * x) % 1,
    lambda x: 0.0,
)


def relationship(draw, size, shape=None):
    shape, noise, x = shape or draw.choice(SHAPES), draw.uniform(0.3, 1.5), draw.uniforms(size)
    return x, [shape(each) + noise * draw.uniform() for each in x]


def tied(draw, values):
    """A few levels, of which the lowest holds many more points than a row should."""
    floor, levels = sorted(values)[draw.integer(0, len(values) // 2)], draw.integer(3, 14)
    return [math.floor(levels * max(value, floor)) for value in values]


def scored(x, y, **settings):
    mine = minepy.MINE(**settings)
    mine.compute_score(x, y)
    return mine


def statistics(mine):
    return [mine.mic(), mine.mas(), mine.mev(), mine.mcn(0.2), mine.mcn_general(), mine.tic(), mine.gmic()]


def summary(mines):
    return kit.sketch([mine.get_score() for mine in mines]), kit.sketch([statistics(mine) for mine in mines])


def margin(mine):
    """The least `eps` at which the smallest grid counts as good enough. It shows the slack that the source allows."""
    low, high = -1.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if mine.mcn(middle) < 2.1 else (middle, high)
    return high


def mean_of_order_zero(draw):
    """Not the geometric mean, in this source. It is so small that only its logarithm can be compared."""
    x, y = relationship(draw, draw.choice(SIZES), SHAPES[0])
    return math.log(scored(x, y, alpha=draw.integer(6, 9)).gmic(0))


def table(draw, variables, size):
    base = draw.uniforms(size)
    rows = [[shape(x) + draw.uniform() for x in base] for shape in (draw.choice(SHAPES) for _ in range(variables))]
    return np.array([tied(draw, row) if index % 2 else row for index, row in enumerate(rows)])


@kit.feature("matrices")
def merged_clumps(draw):
    def one(est):
        x, y = relationship(draw, draw.choice(SIZES))
        return scored(x, y, alpha=draw.uniform(0.6, 0.8), c=draw.uniform(0.3, 3), est=est)

    return [summary([one(est) for _ in range(5)]) for est in ESTIMATORS]


@kit.feature("matrices")
def ties(draw):
    def one(est):
        x, y = relationship(draw, draw.integer(30, 90))
        x = draw.choice([x, tied(draw, x)])
        return scored(x, tied(draw, y), alpha=draw.uniform(8, 30), c=draw.choice([1, 2, 15]), est=est)

    return [summary([one(est) for _ in range(12)]) for est in ESTIMATORS]


@kit.feature("matrices")
def few_points(draw):
    """There may be more cells than points, and rows or columns that stay empty."""
    found = []
    for alpha in (0.3, 1, 40):
        samples = [relationship(draw, size) for size in (5, 7, 11, 13, 17)]
        mines = [scored(x, y, alpha=alpha, c=draw.uniform(1, 2), est=draw.choice(ESTIMATORS)) for x, y in samples]
        found.append([summary(mines), kit.digest([[len(row) for row in mine.get_score()] for mine in mines])])
    return found


@kit.feature("matrices")
def slack_and_means(draw):
    mine = scored(*relationship(draw, draw.choice(SIZES), SHAPES[2]))
    return margin(mine), mean_of_order_zero(draw), mine.gmic(draw.uniform(0.5, 3)), mine.tic(True)


@kit.feature("statistics")
def shapes_of_relationship(draw):
    samples = [relationship(draw, draw.choice(SIZES), shape) for shape in SHAPES]
    return [statistics(scored(x, tied(draw, y), c=draw.integer(1, 4), est=draw.choice(ESTIMATORS))) for x, y in samples]


@kit.feature("statistics")
def default_settings(draw):
    mine = scored(*relationship(draw, 307))
    return summary([mine]), margin(mine), mean_of_order_zero(draw)


@kit.feature("statistics")
def reused(draw):
    mine = minepy.MINE(alpha=draw.uniform(0.55, 0.75), c=draw.uniform(1, 4), est="mic_e")
    found = [mine.computed()]
    for size in SIZES[:3]:
        x, y = relationship(draw, size)
        mine.compute_score(np.array(x, np.float32), np.array(tied(draw, y), int)[::-1])
        found.append([mine.computed(), margin(mine), mine.gmic(draw.uniform(1, 2))])
    return found


@kit.feature("statistics")
def refused_settings(draw):
    def refused(alpha, c):
        try:
            minepy.MINE(alpha, c)
        except ValueError:
            return "n"
        return "y"

    return "".join(refused(draw.integer(-1, 10) / 2.0, draw.integer(0, 5)) for _ in range(30))


@kit.feature("pairs")
def within_a_table(draw):
    variables, settings = table(draw, 6, draw.choice(SIZES)), {"alpha": draw.uniform(0.6, 0.8), "c": draw.uniform(1, 3)}
    return [[kit.sketch(each) for each in minepy.pstats(variables, est=est, **settings)] for est in ESTIMATORS]


@kit.feature("pairs")
def between_tables(draw):
    size, found = draw.choice(SIZES), []
    for est in ESTIMATORS:
        left, right = np.asfortranarray(table(draw, 3, size)), table(draw, draw.integer(4, 6), size)
        mic, tic = minepy.cstats(left, right, alpha=draw.uniform(10, 25), c=draw.uniform(0.5, 3), est=est)
        found.append([mic.shape, kit.sketch(mic), kit.sketch(tic)])
    return found


@kit.feature("pairs")
def exact_search(draw):
    """With so large a `c` no clumps are merged, and the judge can find the same optimum."""
    return minepy.pstats(np.array(problem.VARIABLES), alpha=problem.CELLS, c=problem.POINTS)[0]

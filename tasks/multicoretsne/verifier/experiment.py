"""Runs that are short or gentle, since t-SNE magnifies rounding.

Their values follow from this source's random start, scaling, step rule, schedule and tree. With `cheat_metric` the
search for neighbours is inexact in a way that depends on the C++ library, so those runs keep all neighbours.
"""

import os
import re

import kit
import numpy as np
import problem
from MulticoreTSNE import MulticoreTSNE

os.environ["OMP_WAIT_POLICY"] = "passive"  # Spinning threads crawl on a busy machine.


def clumps(draw, count, dimensions=5):
    centres = 3 * np.array(draw.normals(4, dimensions))
    return np.array([draw.choice(centres) + draw.normals(dimensions) for _ in range(count)])


def embed(draw, points, **options):
    defaults = {"random_state": draw.seed(), "perplexity": draw.uniform(4, 9), "cheat_metric": False}
    model = MulticoreTSNE(**dict(defaults, **options))
    embedding = model.fit_transform(points)
    return {"points": kit.sketch(embedding), "last": embedding[-1], "divergence": float(model.kl_divergence_)}


def logged(function):
    """What the library writes to stderr, without its times and its count of cores."""
    saved = os.dup(2)
    with open("log", "w") as log:
        os.dup2(log.fileno(), 2)
        try:
            result = function()
        finally:
            os.dup2(saved, 2)
    text = re.sub(r"[\d.]+ (seconds|cores)", "", kit.read("log"))
    decimal = r"\d+\.\d+"
    return result, kit.digest(re.sub(decimal, "", text)), [float(each) for each in re.findall(decimal, text)]


@kit.feature("start")
def random_starts(draw):
    return [embed(draw, clumps(draw, 40), n_components=count, n_iter=0) for count in (1, 2, 3)]


@kit.feature("start")
def divergence_at_every_angle(draw):
    points, start = clumps(draw, 90), 4 * np.array(draw.normals(90, 2))
    angles = 0.0, draw.uniform(0.3, 0.6), draw.uniform(0.8, 1.5)
    return [embed(draw, points, init=start, angle=angle, n_iter=1)["divergence"] for angle in angles]


@kit.feature("start")
def first_steps(draw):
    return [embed(draw, clumps(draw, 60), n_iter=steps, angle=draw.uniform(0.4, 1)) for steps in (1, 3)]


@kit.feature("start")
def too_few_points_for_the_perplexity(draw):
    points = clumps(draw, 3 * draw.integer(6, 12) + 1)
    return logged(lambda: embed(draw, points, perplexity=30, cheat_metric=True, n_iter=2, verbose=1))


@kit.feature("start")
def start_with_equal_points(draw):
    start = np.array(draw.normals(20, 2))[[draw.integer(0, 19) for _ in range(50)]]
    return embed(draw, clumps(draw, 50), init=start, n_iter=1, learning_rate=draw.uniform(5, 20))


@kit.feature("embed")
def end_of_the_exaggeration(draw):
    options = {"early_exaggeration": draw.uniform(2, 6), "n_iter": 25, "learning_rate": draw.uniform(3, 8)}
    return [embed(draw, clumps(draw, 80), n_iter_early_exag=draw.integer(*at), **options) for at in ((0, 5), (10, 20))]


@kit.feature("embed")
def lines_and_spaces(draw):
    options = {"n_iter": 15, "learning_rate": 4, "early_exaggeration": 3}
    return [embed(draw, clumps(draw, 50, 9), n_components=count, **options) for count in (1, 3, 4)]


@kit.feature("embed")
def resumed_from_an_embedding(draw):
    points, options = clumps(draw, 46), {"perplexity": 15, "n_iter": 12, "learning_rate": 5, "cheat_metric": True}
    first = MulticoreTSNE(random_state=draw.seed(), **options).fit(points)
    return embed(draw, points, init=first.embedding_, n_iter_early_exag=draw.integer(3, 8), **options), first.n_iter_


@kit.feature("embed")
def single_precision_by_columns(draw):
    points = np.asfortranarray(-np.exp(clumps(draw, 70) / 4), np.float32)
    return embed(draw, points, n_iter=15, learning_rate=3)


@kit.feature("embed")
def progress_of_a_longer_run(draw):
    options = {"n_iter": 55, "n_iter_early_exag": 30, "learning_rate": 1, "early_exaggeration": 2, "verbose": 1}
    return logged(lambda: embed(draw, clumps(draw, 60), **options))


@kit.feature("threads")
def shared_work(draw):
    options = {"n_iter": 12, "n_iter_early_exag": 5, "learning_rate": 10, "angle": draw.uniform(0.4, 0.9)}
    return [embed(draw, clumps(draw, 150), n_jobs=2, n_components=count, **options) for count in (2, 3)]


@kit.feature("threads")
def towards_a_minimum(draw):
    options = {"learning_rate": 2, "early_exaggeration": 2, "n_iter": 90, "n_iter_early_exag": 15, "angle": 0.2}
    model = MulticoreTSNE(perplexity=problem.PERPLEXITY, random_state=draw.seed(), n_jobs=2, **options)
    return {"embedding": model.fit_transform(np.array(problem.POINTS)), "divergence": float(model.kl_divergence_)}

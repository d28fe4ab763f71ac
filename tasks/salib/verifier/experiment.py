"""Designs and indices for small random models. Morris designs use Python's own generator, so only invariants count."""

import kit
import numpy as np


def box(draw, size, groups=None):
    bounds = [[draw.uniform(-3, -1), draw.uniform(1, 3)] for _ in range(size)]
    return {"num_vars": size, "names": ["x%d" % i for i in range(size)], "bounds": bounds, "groups": groups}


def model(draw, points):
    slopes = 1 + np.array(draw.uniforms(points.shape[1]))
    return points.dot(slopes) + np.sin(points[:, 0]) * points[:, 1] + draw.uniform(0.2, 1) * points[:, -1] ** 2


def pick(result, *keys):
    return [np.nan_to_num(np.array(result[key], dtype=float)) for key in keys]


@kit.feature("designs")
def saltelli_designs(draw):
    from SALib.sample import saltelli

    plain = saltelli.sample(box(draw, 3), 5)
    grouped = saltelli.sample(box(draw, 4, ["a", "b", "a", "c"]), 4, calc_second_order=False)
    return plain[0], kit.sketch(plain), grouped.shape, kit.sketch(grouped)


@kit.feature("designs")
def other_designs(draw):
    from SALib.sample import fast_sampler, ff, finite_diff, latin

    designs = [latin.sample(box(draw, 3), 12), fast_sampler.sample(box(draw, 2), 70)]
    designs += [finite_diff.sample(box(draw, 3), 6, delta=0.02), ff.sample(box(draw, 5))]
    return [[design.shape, kit.sketch(design)] for design in designs]


@kit.feature("designs")
def parameter_file(draw):
    from SALib.util import read_param_file

    rows = ["%s,%.3f,%.3f,%s\n" % (name, -draw.uniform(), 1 + draw.uniform(), name[0]) for name in ("ka", "kb", "mu")]
    problem = read_param_file(kit.write("parameters.txt", "".join(rows)), delimiter=",")
    return [problem[key] for key in ("names", "bounds", "groups", "num_vars")]


@kit.feature("indices")
def sobol_indices(draw):
    from SALib.analyze import sobol
    from SALib.sample import saltelli
    from SALib.test_functions import Ishigami

    problem = box(draw, 3)
    plain = sobol.analyze(problem, Ishigami.evaluate(saltelli.sample(problem, 40)), num_resamples=10)
    problem = box(draw, 4, ["a", "b", "a", "c"])
    problem["dists"] = ["unif", "norm", "triang", "lognorm"]
    problem["bounds"][2:] = [[draw.uniform(1, 2), draw.uniform(0.2, 0.8)], [draw.uniform(), 0.3]]
    outputs = model(draw, saltelli.sample(problem, 30, calc_second_order=False))
    grouped = sobol.analyze(problem, outputs, calc_second_order=False, num_resamples=10)
    return pick(plain, "S1", "ST", "S2", "S1_conf"), pick(grouped, "S1", "ST", "ST_conf")


@kit.feature("screening")
def fourier_and_analytic_indices(draw):
    from SALib.analyze import fast
    from SALib.sample import fast_sampler
    from SALib.test_functions import Sobol_G

    problem, a = box(draw, 3), [draw.uniform(0, 5) for _ in range(3)]
    problem["bounds"] = [[0.01, 0.99]] * 3
    found = fast.analyze(problem, Sobol_G.evaluate(fast_sampler.sample(problem, 140), a))
    return pick(found, "S1", "ST"), Sobol_G.sensitivity_index(a), Sobol_G.total_sensitivity_index(a)


@kit.feature("indices")
def derivatives(draw):
    from SALib.analyze import dgsm
    from SALib.sample import finite_diff

    problem = box(draw, 3)
    points = finite_diff.sample(problem, 20)
    return pick(dgsm.analyze(problem, points, model(draw, points), num_resamples=8), "vi", "dgsm", "dgsm_conf")


@kit.feature("screening")
def factorial_effects(draw):
    from SALib.analyze.ff import analyze
    from SALib.sample.ff import sample

    problem = box(draw, 4)
    points = sample(problem)
    return pick(analyze(problem, points, model(draw, points), second_order=True), "ME", "IE")


@kit.feature("indices")
def effects_of_a_linear_model(draw):
    from SALib.analyze import morris
    from SALib.sample.morris import sample

    found = []
    for groups, options in ((None, {"optimal_trajectories": 3}), (["a", "b", "c", "d"], {})):
        problem = box(draw, 4, groups)
        points = sample(problem, 6, 4, 2, **options)
        result = morris.analyze(problem, points, points.dot(draw.normals(4)), num_resamples=5)
        found.append([points.shape, pick(result, "mu", "mu_star")])
    return found


def trajectories(draw, count, moves):
    rows = []
    for _ in range(count):
        point = np.array(draw.uniforms(4)) / 3
        rows.append(point.copy())
        for move in draw.shuffled(moves):
            point[move] += 2.0 / 3
            rows.append(point.copy())
    return np.array(rows)


@kit.feature("screening")
def optimal_trajectories(draw):
    from SALib.sample.morris import compute_optimised_trajectories

    points = trajectories(draw, 7, [0, 1, 2, 3])
    return [kit.sketch(compute_optimised_trajectories(box(draw, 4), points, 7, 3, local)) for local in (False, True)]


@kit.feature("indices")
def grouped_effects(draw):
    from SALib.analyze import morris

    points = trajectories(draw, 6, [[0, 2], [1], [3]])
    result = morris.analyze(box(draw, 4, ["a", "b", "a", "c"]), points, model(draw, points), num_resamples=20)
    return result["names"], pick(result, "mu", "mu_star", "sigma", "mu_star_conf")


@kit.feature("indices")
def delta_measure(draw):
    from SALib.analyze import delta

    points = np.array(draw.normals(120, 2))
    return pick(delta.analyze(box(draw, 2), points, model(draw, points), num_resamples=3), "delta", "delta_conf", "S1")

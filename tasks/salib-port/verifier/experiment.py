"""Designs and indices for small random models."""

import random
import runpy
import sys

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


def pick_alike():
    """Python has changed how random.choice picks."""
    random.choice = lambda items: items[int(random.random() * len(items))]


@kit.feature("screening")
def morris_designs(draw):
    from SALib.sample.morris import sample

    pick_alike()
    return [kit.sketch(sample(box(draw, 3), 4, levels, jump)) for levels, jump in ((4, 2), (10, 5), (5, 1))]


@kit.feature("screening")
def grouped_morris_designs(draw):
    from SALib.sample.morris import sample

    pick_alike()
    return [kit.sketch(sample(box(draw, 5, list("abacb")), 4, levels, levels // 2)) for levels in (4, 6)]


@kit.feature("screening")
def optimal_grouped_trajectories(draw):
    from SALib.sample.morris import compute_optimised_trajectories

    points = trajectories(draw, 6, [[0, 2], [1], [3]])
    return kit.sketch(compute_optimised_trajectories(box(draw, 4, list("abac")), points, 6, 4))


@kit.feature("screening")
def distances_of_trajectories(draw):
    from SALib.sample import morris_util

    points = trajectories(draw, 5, [0, 1, 2, 3])
    matrix = morris_util.compute_distance_matrix(points, 5, 4)
    return kit.sketch(matrix), kit.sketch(morris_util.find_most_distant(points, 5, 4, 3))


@kit.feature("screening")
def many_frequencies(draw):
    from SALib.analyze import fast
    from SALib.sample import fast_sampler

    problem = box(draw, 3)
    points = fast_sampler.sample(problem, draw.choice([64, 72, 80]), M=2)
    return pick(fast.analyze(problem, model(draw, points), M=2), "S1", "ST")


@kit.feature("screening")
def sequences_and_scales(draw):
    from SALib.sample import sobol_sequence
    from SALib.util import scale_samples, unscale_samples

    points = sobol_sequence.sample(draw.integer(17, 30), 12)
    scale_samples(points, [[-1, 2 + i] for i in range(12)])
    scaled = kit.sketch(points)
    unscale_samples(points, [[-2, 20]] * 12)
    return scaled, kit.sketch(points)


@kit.feature("indices")
def sobol_in_parallel(draw):
    from SALib.analyze import sobol

    result = sobol.analyze(box(draw, 2), np.array(draw.normals(60)), num_resamples=5, parallel=True, n_processors=2)
    return pick(result, "S1", "ST_conf", "S2")


@kit.feature("indices")
def effects_of_single_inputs(draw):
    from SALib.analyze import morris

    points = trajectories(draw, 6, [0, 1, 2, 3])
    result = morris.analyze(box(draw, 4), points, model(draw, points), num_resamples=10, conf_level=0.9)
    return pick(result, "mu", "mu_star", "sigma", "mu_star_conf")


def command(module, words):
    """Runs a module as `python -m` does, and returns the numbers that it prints."""
    saved = sys.argv, sys.stdout
    with open("printed.txt", "w") as file:
        sys.argv, sys.stdout = [module, "-p", "inputs.txt"] + words.split(), file
        try:
            runpy.run_module("SALib." + module, run_name="__main__")
        except SystemExit as error:
            if error.code:
                raise
        finally:
            sys.argv, sys.stdout = saved
    return [float(word) for word in kit.read("printed.txt").split() if "." in word]


def design(draw, module, words):
    kit.write("inputs.txt", "".join("x%d %.2f %.2f\n" % (i, -1 - draw.uniform(), 1 + draw.uniform()) for i in range(3)))
    command("sample." + module, "-o design.txt -s %d %s" % (draw.seed(), words))
    points = np.loadtxt("design.txt")
    np.savetxt("outputs.txt", np.transpose([np.zeros(len(points)), model(draw, points)]))
    return kit.sketch(points)


def printed(module, words=""):
    """The offset keeps a last printed digit below the tolerance."""
    return [10 + number for number in command("analyze." + module, "-Y outputs.txt -c 1 " + words)]


@kit.feature("commands")
def sobol_commands(draw):
    return design(draw, "saltelli", "-n 12"), printed("sobol", "-r 5")


@kit.feature("commands")
def fourier_commands(draw):
    return design(draw, "fast_sampler", "-n 70"), printed("fast")


@kit.feature("commands")
def derivative_commands(draw):
    return design(draw, "finite_diff", "-n 8 -d 0.05"), printed("dgsm", "-X design.txt -r 5")


@kit.feature("commands")
def factorial_commands(draw):
    return design(draw, "ff", "--precision 10"), printed("ff", "-X design.txt")


@kit.feature("commands")
def delta_commands(draw):
    return design(draw, "saltelli", "-n 20 --max-order 1"), printed("delta", "-X design.txt -r 2")


@kit.feature("commands")
def files_with_distributions(draw):
    from SALib.util import read_param_file

    rows = [
        "%s %.2f 2.5 %s %s\n" % (name, draw.uniform(), name[0], law) for name, law in (("ka", "norm"), ("mu", "unif"))
    ]
    problem = read_param_file(kit.write("inputs.txt", "".join(rows)), delimiter=" ")
    return [problem[key] for key in ("names", "bounds", "groups", "dists")]

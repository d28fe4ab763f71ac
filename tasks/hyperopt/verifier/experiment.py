"""Short searches. Under TPE, choices have two options and nothing is quantised, so that no candidates nearly tie."""

import pickle

import hyperopt
import kit
import numpy as np
from hyperopt import hp, pyll, rand, tpe


def history(trials):
    labels = sorted(trials.trials[0]["misc"]["vals"])
    tried = {label: [value for one in trials.trials for value in one["misc"]["vals"][label]] for label in labels}
    return {label: kit.sketch(values) for label, values in tried.items()}, kit.sketch(trials.losses())


def search(draw, loss, space, suggest, count, trials=None, **options):
    trials = hyperopt.Trials() if trials is None else trials
    algorithm = hyperopt.partial(suggest, seed=draw.integer(1, 10**8), **options)
    best = hyperopt.fmin(loss, space, algorithm, count, trials=trials, rseed=draw.seed())
    return trials, {label: float(value) for label, value in best.items()}


def every_distribution():
    return [
        hp.uniform("uniform", -2, 2),
        hp.quniform("quniform", 0, 20, 2),
        hp.loguniform("loguniform", -3, 1),
        hp.qloguniform("qloguniform", 0, 3, 1),
        hp.normal("normal", 1, 2),
        hp.qnormal("qnormal", 0, 5, 1),
        hp.lognormal("lognormal", 0, 0.5),
        hp.qlognormal("qlognormal", 1, 0.5, 1),
        hp.randint("randint", 7),
    ]


def two_models():
    linear = {"kind": "linear", "a": hp.uniform("slope", -3, 3), "b": 0.5}
    kernel = {"kind": "kernel", "a": hp.normal("shift", 0, 1), "b": hp.loguniform("width", -2, 1)}
    return {"model": hp.choice("model", [linear, kernel]), "rate": hp.uniform("rate", 0, 1)}


def model_loss(draw):
    a, b = draw.normals(2)
    return lambda point: (point["model"]["a"] - a) ** 2 + abs(point["model"]["b"] - b) + point["rate"]


@kit.feature("random")
def distributions(draw):
    weights = draw.normals(9)
    trials, best = search(draw, lambda point: float(np.dot(weights, point)), every_distribution(), rand.suggest, 10)
    return history(trials), best


@kit.feature("random")
def conditional_space(draw):
    space = two_models()
    trials, best = search(draw, model_loss(draw), space, rand.suggest, 12)
    return history(trials), hyperopt.space_eval(space, trials.argmin), best


@kit.feature("random")
def expressions(draw):
    x = hp.uniform("x", 1, 2)
    space = {"sum": 3 * x + pyll.scope.sqrt(x) - 1, "pick": hp.choice("pick", [-1, x**2, pyll.scope.exp(-x)])}
    generator = np.random.RandomState(draw.seed())
    return [pyll.stochastic.sample(space, generator) for _ in range(4)]


@kit.feature("tpe")
def continuous_space(draw):
    centre = draw.normals(3)
    space = [hp.uniform("x", -3, 3), hp.normal("y", 0, 2), hp.lognormal("z", 0, 1)]

    def loss(point):
        return {"loss": float(np.sum((np.array(point) - centre) ** 2)), "status": hyperopt.STATUS_OK}

    trials, best = search(draw, loss, space, tpe.suggest, 11, n_startup_jobs=6, n_EI_candidates=10)
    return history(trials), best


@kit.feature("tpe")
def resumed_conditional_search(draw):
    loss = model_loss(draw)
    trials, _ = search(draw, loss, two_models(), rand.suggest, 8)
    trials = pickle.loads(pickle.dumps(trials, 2))
    trials, best = search(draw, loss, two_models(), tpe.suggest, 12, trials, n_startup_jobs=8, gamma=0.5)
    return history(trials), best


def experiment(algorithm, count):
    trials = hyperopt.Trials()
    hyperopt.Experiment(trials, algorithm).run(count)
    return history(trials)


@kit.feature("bandits")
def random_on_two_arms(draw):
    from hyperopt import bandits

    return experiment(hyperopt.Random(bandits.q1_choice(), seed=draw.integer(1, 10**8)), 10)


@kit.feature("bandits")
def parzen_on_smooth_problems(draw):
    from hyperopt import bandits

    problems = bandits.quadratic1(), bandits.distractor()
    return [
        experiment(hyperopt.TreeParzenEstimator(problem, n_startup_jobs=5, seed=draw.integer(1, 10**8)), 12)
        for problem in problems
    ]

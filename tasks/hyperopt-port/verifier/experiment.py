"""Short searches. Under TPE, choices have two options and nothing is quantised, so that no candidates nearly tie."""

import pickle

import hyperopt
import kit
import numpy as np
from hyperopt import base, hp, pyll, rand, tpe, utils
from hyperopt.pyll import scope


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


def number(values):
    return [float(value) for value in values]


@kit.feature("graphs")
def arithmetic(draw):
    x = pyll.as_apply(draw.uniform(1, 3))
    nodes = [x / 4.0, 3.0 / x, x // 0.3, 2**x, 1 - x, scope.maximum(x, 2), scope.log(x) * scope.cos(x), x > 2, x <= 2]
    return number(pyll.rec_eval(nodes)), (x / 3.0).eval()


@kit.feature("graphs")
def whole_numbers(draw):
    count = 2 * draw.integer(2, 40) + 1
    nodes = [scope.div(count, 2), scope.div(count, 2.0), scope.floordiv(count, 4), scope.int(scope.sqrt(count))]
    return number(pyll.rec_eval(nodes))


@kit.feature("graphs")
def sequences(draw):
    values = pyll.as_apply(tuple(draw.normals(4)))
    sizes = scope.map(abs, values)
    nodes = [scope.sum(sizes), scope.len(sizes), sizes[2], scope.sum(scope.range(2, 7)), scope.min(*values)]
    return number(pyll.rec_eval(nodes)), list(pyll.rec_eval(scope.add(scope.range(2), scope.list((5, 6)))))


@kit.feature("graphs")
def arrays_and_methods(draw):
    votes = [draw.integer(0, 3) for _ in range(9)]
    nodes = [
        scope.bincount(scope.asarray(votes), minlength=5),
        scope.array_union(votes, [7]),
        scope.str_join("-", ["a", "b"]),
        scope.call_method(draw.text(4), "upper"),
        scope.getattr(3 + 4j, "imag"),
        scope.getattr(3, "missing", 8),
    ]
    return pyll.rec_eval(nodes)


@kit.feature("graphs")
def dictionaries_and_switches(draw):
    table = pyll.as_apply({2: draw.uniform(), 1: draw.uniform()})
    named = scope.kwswitch(draw.choice("abc"), c=1, a=2, b=3)
    return pyll.rec_eval([table[2], named, scope.switch(1, scope.Raise(ValueError), 5), scope.dict(b=1, a=table[1])])


@kit.feature("graphs")
def own_functions(draw):
    @scope.define
    def weighted(x, weight=2):
        return x * weight

    @scope.define_info(o_len=2)
    def halves(x):
        return 0.5 * x, -0.5 * x

    first, second = scope.halves(draw.uniform())
    square = pyll.base.Lambda("square", [("x", pyll.base.p0)], pyll.base.p0 * pyll.base.p0)
    node = scope.weighted(first)
    node.set_kwarg("weight", 7)
    return pyll.rec_eval([node, square(second), scope.partial(scope.add, 3)(first)]), sorted(node.arg)


@kit.feature("graphs")
def clones(draw):
    x = pyll.as_apply(draw.integer(2, 9))
    node = (x + x) * (x + x)
    merged = pyll.clone_merge(node)
    return [[len(pyll.dfs(one)), pyll.rec_eval(one)] for one in (pyll.clone(node), merged)], len(pyll.toposort(node))


@kit.feature("graphs")
def printed_graphs(draw):
    return str(scope.dict(b=hp.uniform("x", 0, draw.integer(1, 9)), a=[1, "two"])).split()


@kit.feature("graphs")
def sized_draws(draw):
    nodes = [scope.quniform(0, 9, 2, size=3), scope.categorical([0.2, 0.5, 0.3], size=4), scope.one_of(1, 2, 3)]
    return pyll.stochastic.sample(nodes, np.random.RandomState(draw.seed()))


@kit.feature("tpe")
def weighted_choices(draw):
    space = [hp.pchoice("kind", [(0.3, 0.0), (0.7, 1.0)]), hp.loguniform("rate", -3, 0)]
    return history(search(draw, sum, space, tpe.suggest, 9, n_startup_jobs=6)[0])


@kit.feature("tpe")
def a_failed_trial(draw):
    seen = []

    def loss(x):
        seen.append(x)
        return {"loss": float("inf"), "status": "fail"} if len(seen) == 2 else (x - 1) ** 2

    trials, best = search(draw, loss, hp.uniform("x", -3, 3), tpe.suggest, 7, n_startup_jobs=4)
    return kit.sketch(seen), list(trials.statuses()), best


@kit.feature("tpe")
def parzen_windows(draw):
    fits = [tpe.adaptive_parzen_normal(draw.normals(count), 1, 0, 2) for count in (1, 5, 30)]
    return [[kit.sketch(part)[1] for part in fit] for fit in fits], tpe.linear_forgetting_weights(6, 3)


@kit.feature("tpe")
def mixtures(draw):
    model, found = ([0.3, 0.7], [0.5, draw.uniform(1, 2)], [0.5, 0.4]), []
    for sampler, density in ((tpe.GMM1, tpe.GMM1_lpdf), (tpe.LGMM1, tpe.LGMM1_lpdf)):
        for options in ({}, {"low": 0, "high": 3}, {"low": 0, "high": 3, "q": 1}):
            drawn = sampler(*model, rng=np.random.RandomState(draw.seed()), size=(4,), **options)
            found.append([float(drawn.sum()), float(density(drawn, *model, **options).sum())])
    return found


@kit.feature("bandits")
def waves_and_noise(draw):
    from hyperopt import bandits

    problems = bandits.gauss_wave(), bandits.gauss_wave2(), bandits.n_arms(), bandits.q1_lognormal()
    return [experiment(hyperopt.Random(problem, seed=draw.integer(1, 10**8)), 5)[1] for problem in problems]


@kit.feature("bandits")
def best_errors(draw):
    from hyperopt import bandits

    found = []
    for problem in (bandits.quadratic1(), bandits.n_arms()):
        trials = hyperopt.Trials()
        hyperopt.Experiment(trials, hyperopt.Random(problem, seed=draw.integer(1, 10**8)), max_queue_len=3).run(6)
        found.append([trials.average_best_error(problem), trials.average_best_error(), sum(trials.losses(problem))])
    return found


@kit.feature("bandits")
def stopping(draw):
    trials = hyperopt.Trials()
    hyperopt.Experiment(trials, base.RandomStop(4, base.coin_flip(), seed=draw.integer(1, 10**8))).run(9)
    return list(trials.losses())


@kit.feature("bandits")
def own_problems(draw):
    @hyperopt.as_bandit()
    def ratio():
        return {"loss": hp.uniform("a", 1, 2) / hp.uniform("b", 1, 2) + scope.div(hp.randint("layers", 9), 2)}

    return experiment(hyperopt.Random(ratio(), seed=draw.integer(1, 10**8)), 8)


def short_search(draw, loss=abs, trials=None):
    return search(draw, loss, hp.normal("x", 0, 1), rand.suggest, 5, trials)[0]


@kit.feature("records")
def attachments(draw):
    trials = short_search(draw, lambda x: {"loss": abs(x), "extra": 2 * x, "attachments": {"twice": 2 * x}})
    return trials.trial_attachments(trials.best_trial)["twice"], trials.best_trial["result"]["extra"]


@kit.feature("records")
def views_and_copies(draw):
    trials = short_search(draw, trials=hyperopt.Trials(exp_key="first"))
    copy = hyperopt.trials_from_docs(list(trials)[:3], exp_key="first")
    counts = [len(trials.view(exp_key="other")), trials.count_by_state_synced([hyperopt.JOB_STATE_DONE])]
    return counts, list(copy.tids), list(copy.vals["x"]), list(copy.idxs["x"])


@kit.feature("records")
def arrays_in_documents(draw):
    trials, curve = short_search(draw), np.array(draw.uniforms(2, 2))
    document = dict(trials.trials[0], result={"loss": np.float64(0.5), "status": "ok", "curve": curve})
    stored = hyperopt.trials_from_docs([document]).results[0]["curve"]
    return stored[1][0], len(stored), base.SONify((np.int64(3), np.array(2.5)))


@kit.feature("records")
def stepwise(draw):
    domain = hyperopt.Domain(abs, hp.uniform("x", -1, 1), rseed=draw.seed())
    algorithm, trials = hyperopt.partial(rand.suggest, seed=draw.integer(1, 10**8)), hyperopt.Trials()
    return [len(step) for step in hyperopt.FMinIter(algorithm, domain, trials, max_evals=4)], list(trials.losses())


@kit.feature("records")
def controlled_objectives(draw):
    @hyperopt.fmin_pass_expr_memo_ctrl
    def loss(expr, memo, ctrl):
        return pyll.rec_eval(expr, memo=memo) ** 2 + ctrl.current_trial["tid"]

    return list(short_search(draw, loss).losses())


@kit.feature("records")
def calls_by_name(draw):
    root = utils.json_call("math.sqrt", args=(draw.integer(2, 99),))
    return root, utils.json_lookup("os.path.basename")("a/b"), utils.json_lookup("hyperopt.tpe.DEFAULT_LF")


@kit.feature("records")
def pickled_arguments(draw):
    name = kit.write("arguments", pickle.dumps({"args": (draw.uniform(), 2.0)}, 2))
    return utils.get_obj("math.hypot", argfile=name)


@kit.feature("records")
def helpers(draw):
    shares = utils.pmin_sampled(np.array(draw.normals(3)), np.ones(3), n_samples=50)
    return shares, utils.fast_isin(np.arange(6), np.array([4, draw.integer(1, 3)]))

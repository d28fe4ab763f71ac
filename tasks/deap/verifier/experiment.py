"""Short evolutions with every family of operators. Their course follows from how this release uses its draws."""

import operator
import pickle
import random

import kit
import numpy as np
from deap import algorithms, base, benchmarks, creator, tools


def randrange(start, stop=None):
    start, stop = (0, start) if stop is None else (start, stop)
    return start + int(random.random() * (stop - start))


def sample(items, count):
    return sorted(items, key=lambda _: random.random())[:count]


def shuffle(items):
    items[:] = sample(items, len(items))


# These differ between Pythons, which random() does not.
random.randrange, random.sample, random.shuffle = randrange, sample, shuffle
random.randint = lambda low, high: randrange(low, high + 1)
random.choice = lambda items: items[randrange(len(items))]

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("Costs", base.Fitness, weights=(-1.0, -1.0))
creator.create("Genome", list, fitness=creator.Cost)
creator.create("Design", list, fitness=creator.Costs)


def toolbox(**parts):
    box = base.Toolbox()
    for name, (function, options) in parts.items():
        box.register(name, function, **options)
    return box


def scored(population, function):
    for individual in population:
        individual.fitness.values = function(individual)
    return population


def evolve(loop, population, box, *settings):
    best, stats = tools.HallOfFame(2), tools.Statistics(lambda individual: individual.fitness.values[0])
    stats.register("mean", np.mean)
    population, log = loop(population, box, *settings, stats=stats, halloffame=best, verbose=False)
    return population, [log.select("nevals"), log.select("mean"), [one.fitness.values for one in best]]


@kit.feature("genetic")
def bit_strings(draw):
    from deap.benchmarks import binary

    box = toolbox(
        evaluate=(lambda bits: (binary.trap(bits[:5]) - sum(bits),), {}),
        mate=(tools.cxTwoPoint, {}),
        mutate=(tools.mutFlipBit, {"indpb": 0.1}),
        select=(tools.selTournament, {"tournsize": 3}),
    )
    population = [creator.Genome(draw.integer(0, 1) for _ in range(30)) for _ in range(20)]
    population, log = evolve(algorithms.eaSimple, population, box, 0.6, 0.3, 6)
    return kit.digest(population), log


@kit.feature("genetic")
def tours(draw):
    cost = [[draw.integer(1, 999) for _ in range(12)] for _ in range(12)]
    found = []
    for mate in (tools.cxOrdered, tools.cxPartialyMatched):
        box = toolbox(
            evaluate=(lambda tour: (sum(cost[tour[i - 1]][tour[i]] for i in range(12)),), {}),
            mate=(mate, {}),
            mutate=(tools.mutShuffleIndexes, {"indpb": 0.2}),
            select=(tools.selBest, {}),
        )
        population = [creator.Genome(draw.shuffled(range(12))) for _ in range(10)]
        population, log = evolve(algorithms.eaMuPlusLambda, population, box, 10, 16, 0.5, 0.4, 4)
        found.append([kit.digest(population), log])
    return found


@kit.feature("genetic")
def penalised_reals(draw):
    box = toolbox(
        evaluate=(benchmarks.rastrigin, {}),
        mate=(tools.cxBlend, {"alpha": 0.3}),
        mutate=(tools.mutGaussian, {"mu": 0, "sigma": draw.uniforms(4), "indpb": 0.5}),
        select=(tools.selTournament, {"tournsize": 2}),
    )
    box.decorate("evaluate", tools.DeltaPenalty(lambda x: x[0] < 1, 200.0, lambda x: x[0] - 1))
    population = [creator.Genome(row) for row in draw.normals(10, 4)]
    population, log = evolve(algorithms.eaMuCommaLambda, population, box, 10, 20, 0.5, 0.5, 1)
    return kit.sketch(population), log


@kit.feature("genetic")
def moving_peaks(draw):
    from deap.benchmarks import movingpeaks

    landscape = movingpeaks.MovingPeaks(dim=3, **dict(movingpeaks.SCENARIO_2, period=10))
    heights = [landscape([100 * x for x in point]) for point in draw.uniforms(35, 3)]
    return kit.sketch(heights), landscape.offlineError()


@kit.feature("programs")
def symbolic_regression(draw):
    """In integers, so that equal programs tie exactly."""
    from deap import gp

    words = gp.PrimitiveSet("main", 2)
    for function in (operator.add, operator.sub, operator.mul, max):
        words.addPrimitive(function, 2)
    words.addPrimitive(operator.neg, 1)
    words.addEphemeralConstant("digit", lambda: random.randint(1, 5))
    words.renameArguments(ARG0="x", ARG1="y")
    creator.create("Program", gp.PrimitiveTree, fitness=creator.Cost)
    cases = [(draw.integer(-5, 5), draw.integer(-5, 5)) for _ in range(8)]

    def error(tree):
        function = gp.compile(tree, words)
        return (min(10**6, sum(abs(function(x, y) - x * x - 3 * y) for x, y in cases)),)

    def branch(pset, type_):
        return gp.genGrow(pset, 0, 2, type_)

    found = []
    for mutate in (
        (gp.mutUniform, {"expr": branch, "pset": words}),
        (gp.mutNodeReplacement, {"pset": words}),
        (gp.mutInsert, {"pset": words}),
    ):
        box = toolbox(
            evaluate=(error, {}),
            mate=(gp.cxOnePoint, {}),
            mutate=mutate,
            select=(tools.selTournament, {"tournsize": 3}),
        )
        box.decorate("mate", gp.staticLimit(operator.attrgetter("height"), 5))
        population = [creator.Program(gp.genHalfAndHalf(words, 1, 3)) for _ in range(14)]
        population, log = evolve(algorithms.eaSimple, population, box, 0.6, 0.3, 4)
        texts = [str(tree) for tree in pickle.loads(pickle.dumps(population, 2))]
        parsed = gp.PrimitiveTree.from_string(texts[0], words)
        found.append([kit.digest(texts), log, parsed.height, error(parsed), gp.graph(parsed)[1][:6]])
    return found


@kit.feature("fronts")
def nsga2(draw):
    from deap.benchmarks.tools import hypervolume

    bounds = {"low": 0.0, "up": 1.0, "eta": 15.0}
    box = toolbox(
        mate=(tools.cxSimulatedBinaryBounded, bounds), mutate=(tools.mutPolynomialBounded, dict(bounds, indpb=1.0))
    )
    population = scored([creator.Design(row) for row in draw.uniforms(16, 5)], benchmarks.zdt1)
    for _ in range(4):
        population = tools.selNSGA2(population, 16, nd="log")
        population += scored(algorithms.varAnd(tools.selTournamentDCD(population, 16), box, 0.8, 1), benchmarks.zdt1)
    fronts = [sorted(one.fitness.values for one in front) for front in tools.sortNondominated(population, 32)]
    archive = sorted(one.fitness.values for one in tools.selSPEA2(population, 12))
    volume = hypervolume(tools.sortLogNondominated(population, 32, True), [11.0, 11.0])
    return [len(front) for front in fronts], kit.sketch(fronts), kit.sketch(archive), volume


@kit.feature("fronts")
def compiled_hypervolume(draw):
    from deap.tools._hypervolume import hv

    return hv.__file__.endswith(".so"), [hv.hypervolume(draw.uniforms(15, n), [1.0] * n) for n in (2, 3, 4)]


@kit.feature("fronts")
def covariance_adaptation(draw):
    """The candidates are given, since sampled ones depend on the signs of eigenvectors."""
    from deap import cma

    strategy = cma.Strategy(draw.normals(4), 0.8, lambda_=10)
    for _ in range(5):
        points = strategy.centroid + strategy.sigma * np.array(draw.normals(10, 4))
        strategy.update(scored([creator.Genome(row) for row in points], benchmarks.rosenbrock))
    return strategy.centroid, strategy.sigma, kit.sketch(strategy.C), len(strategy.generate(creator.Genome))


@kit.feature("fronts")
def elitist_strategies(draw):
    from deap import cma

    single = cma.StrategyOnePlusLambda(scored([creator.Genome(draw.normals(3))], benchmarks.sphere)[0], 0.5, lambda_=4)
    parents = scored([creator.Design(row) for row in draw.normals(5, 3)], benchmarks.kursawe)
    several = cma.StrategyMultiObjective(parents, 0.3, mu=5, lambda_=5)
    for _ in range(5):
        single.update(scored(single.generate(creator.Genome), benchmarks.sphere))
        several.update(scored(several.generate(creator.Design), benchmarks.kursawe))
    return single.parent, single.sigma, kit.sketch(several.parents), several.sigmas

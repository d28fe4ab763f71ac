"""Short evolutions with every family of operators. Their course follows from how this release uses its draws."""

import array
import copy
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


STANDARD = {name: getattr(random, name) for name in ("choice", "randint", "randrange", "sample", "shuffle")}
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


def genomes(draw, count, size, kind=None, function=benchmarks.sphere):
    return scored([(kind or creator.Genome)(row) for row in draw.uniforms(count, size)], function)


def places(chosen, population):
    return kit.digest([population.index(one) for one in chosen])


@kit.feature("operators")
def crossovers(draw):
    found = []
    for mate, settings in (
        (tools.cxOnePoint, ()),
        (tools.cxUniform, (0.5,)),
        (tools.cxMessyOnePoint, ()),
        (tools.cxSimulatedBinary, (2,)),
        (tools.cxSimulatedBinaryBounded, (2, [0] * 7, 1)),
    ):
        found.append(kit.sketch(mate(*genomes(draw, 2, 7) + list(settings))))
    return found, kit.digest(tools.cxUniformPartialyMatched(draw.shuffled(range(8)), draw.shuffled(range(8)), 0.5))


@kit.feature("operators")
def mutations(draw):
    whole = tools.mutUniformInt([0] * 6, [1, 2, 3, 4, 5, 6], 20, 0.8)
    return whole, kit.sketch(tools.mutPolynomialBounded(draw.uniforms(5), 3, 0, (1, 2, 3, 4, 5), 1))


@kit.feature("operators")
def strategies(draw):
    pair = genomes(draw, 2, 5)
    for one in pair:
        one.strategy = draw.uniforms(5)
    tools.cxESBlend(pair[0], pair[1], 0.1)
    tools.cxESTwoPoint(*pair)
    tools.mutESLogNormal(pair[0], 1, 0.7)
    return kit.sketch(pair), kit.sketch([one.strategy for one in pair])


@kit.feature("operators")
def selections(draw):
    population = genomes(draw, 9, 3)
    kinds = tools.selRandom, tools.selWorst, tools.selRoulette, tools.selStochasticUniversalSampling
    found = [kind(population, 5) for kind in kinds] + [tools.selDoubleTournament(population, 5, 3, 1.4, True)]
    return [places(each, population) for each in found]


@kit.feature("operators")
def lexicase(draw):
    population = genomes(draw, 9, 3, creator.Design, lambda x: (int(3 * x[0]), x[1]))
    found = tools.selLexicase(population, 5), tools.selEpsilonLexicase(population, 5, 0.3)
    return [places(each, population) for each in found]


@kit.feature("operators")
def islands(draw):
    demes = [genomes(draw, 4, 2) for _ in range(3)]
    tools.migRing(demes, 2, tools.selBest, tools.selWorst)
    return kit.sketch(demes)


@kit.feature("operators")
def functions(draw):
    point = [0.1 + 0.8 * x for x in draw.uniforms(5)]
    names = "ackley bohachevsky cigar griewank h1 himmelblau schaffer schwefel zdt2 zdt3 zdt4 zdt6 fonseca poloni"
    found = [getattr(benchmarks, name)(point) for name in names.split()]
    several = [getattr(benchmarks, "dtlz%d" % number)(point, 3) for number in (1, 2, 3, 5)]
    return [sum(each) for each in found], kit.sketch(several)


@kit.feature("operators")
def decorated_functions(draw):
    from deap.benchmarks import binary
    from deap.benchmarks.tools import rotate, scale, translate

    function = translate(draw.normals(2))(rotate([[2, 1], [1, 3]])(scale([2, 4])(benchmarks.rosenbrock)))
    bits = [draw.integer(0, 1) for _ in range(16)]
    decoded = binary.bin2float(-5, 5, 8)(benchmarks.sphere)(bits), binary.royal_road1(bits, 2)
    nearest = tools.ClosestValidPenalty(lambda x: False, lambda x: [0.5, 0.5], 2, lambda a, b: abs(a[0] - b[0]))
    return function(draw.normals(2)), decoded, nearest(benchmarks.sphere)(creator.Genome(draw.normals(2)))


@kit.feature("records")
def containers(draw):
    creator.create("Packed", array.array, typecode="d", fitness=creator.Cost)
    creator.create("Vector", np.ndarray, fitness=creator.Cost)
    found = []
    for kind in (creator.Genome, creator.Packed, creator.Vector):
        one = genomes(draw, 1, 3, kind)[0]
        for other in (copy.deepcopy(one), pickle.loads(pickle.dumps(one, 2)), pickle.loads(pickle.dumps(one))):
            found.append([isinstance(other, kind), other[1], other.fitness.values[0]])
    return found


@kit.feature("records")
def toolboxes(draw):
    creator.create("Bag", set, fitness=creator.Costs)
    box = base.Toolbox()
    box.register("bag", tools.initRepeat, creator.Bag, lambda: draw.integer(0, 9), 5)
    box.register("cycle", tools.initCycle, creator.Genome, (lambda: 1, draw.random), n=2)
    bag = box.bag()
    bag.fitness.values = len(bag), sum(bag)
    clone = box.clone(bag)
    return sorted(clone), clone.fitness.values, len({bag.fitness, clone.fitness}), box.cycle(), list(box.map(abs, [-1]))


@kit.feature("records")
def logbooks(draw):
    stats = tools.MultiStatistics(size=tools.Statistics(len), total=tools.Statistics(sum))
    stats.register("min", min)
    stats.register("max", max)
    log, printed = tools.Logbook(), []
    for step in range(3):
        population = [[draw.integer(0, 99) for _ in range(draw.integer(1, 6))] for _ in range(5)]
        log.record(gen=step, rate=step / 8.0, **stats.compile(population))
        printed.append(log.stream)
    log = pickle.loads(pickle.dumps(log, 2))
    return kit.digest(printed), log.chapters["total"].select("min", "max"), log.select("gen")


@kit.feature("records")
def genealogy(draw):
    history, population = tools.History(), genomes(draw, 4, 4)
    box = toolbox(mate=(tools.cxOnePoint, {}), mutate=(tools.mutShuffleIndexes, {"indpb": 0.5}))
    box.decorate("mate", history.decorator)
    history.update(population)
    for _ in range(2):
        population = algorithms.varAnd(draw.shuffled(population), box, 1, 0)
    return history.getGenealogy(population[0])


@kit.feature("fronts")
def archives(draw):
    from deap.benchmarks.tools import convergence, diversity

    front = tools.ParetoFront()
    front.update(genomes(draw, 12, 3, creator.Design, benchmarks.zdt1))
    return len(front), diversity(front, (0, 1), (1, 0)), convergence(front, [(0, 1), (0.25, 0.5), (1, 0)])


@kit.feature("fronts")
def hypervolume_in_python(draw):
    from deap.tools._hypervolume import pyhv

    return [pyhv.hypervolume(np.array(draw.uniforms(8, n)), np.array([1.5] * n)) for n in (2, 3)]


@kit.feature("fronts")
def ask_and_tell(draw):
    from deap import cma

    strategy = cma.StrategyOnePlusLambda(genomes(draw, 1, 3)[0], 0.5, lambda_=5)
    box = toolbox(evaluate=(benchmarks.sphere, {}))
    box.register("generate", strategy.generate, creator.Genome)
    box.register("update", strategy.update)
    return list(algorithms.eaGenerateUpdate(box, 3, verbose=False)[1].select("nevals")), strategy.sigma


def arithmetic(name, arity=1):
    from deap import gp

    words = gp.PrimitiveSet(name, arity)
    for function in (operator.add, operator.sub, operator.mul):
        words.addPrimitive(function, 2)
    words.addTerminal(2)
    return gp, words


@kit.feature("programs")
def tree_mutations(draw):
    gp, words = arithmetic("mutated")
    words.addEphemeralConstant("number", lambda: random.randint(3, 99))
    tree = gp.PrimitiveTree(gp.genFull(words, 3, 3))
    found = [str(gp.mutEphemeral(tree, "all")[0]), str(gp.mutShrink(tree)[0])]
    return kit.digest(found), tree == copy.deepcopy(tree), gp.compile(tree, words)(draw.integer(1, 5))


@kit.feature("programs")
def typed_trees(draw):
    from deap import gp

    words = gp.PrimitiveSetTyped("typed", [int, int], int)
    words.addPrimitive(operator.add, [int, int], int)
    words.addPrimitive(lambda text, number: len(text) * number, [str, int], int, name="times")
    words.addPrimitive(lambda text: text * 2, [str], str, name="twice")
    words.addTerminal("ab", str)
    tree = gp.PrimitiveTree(gp.genFull(words, 2, 3))
    tree = gp.PrimitiveTree.from_string(str(gp.mutInsert(tree, words)[0]), words)
    return kit.digest(str(tree)), gp.compile(tree, words)(draw.integer(1, 9), 3)


@kit.feature("programs")
def defined_functions(draw):
    (gp, main), (_, helper) = arithmetic("MAIN"), arithmetic("HELPER", 2)
    main.addADF(helper)
    trees = [gp.PrimitiveTree.from_string("HELPER(ARG0, 2)", main), gp.PrimitiveTree(gp.genFull(helper, 2, 2))]
    return gp.compileADF(trees, [main, helper])(draw.integer(3, 9))


@kit.feature("programs")
def bloat_control(draw):
    gp, words = arithmetic("harm")
    creator.create("Bloated", gp.PrimitiveTree, fitness=creator.Cost)
    box = toolbox(
        evaluate=(lambda tree: (abs(gp.compile(tree, words)(3) - 40) % 1000,), {}),
        mate=(gp.cxOnePoint, {}),
        mutate=(gp.mutNodeReplacement, {"pset": words}),
        select=(tools.selTournament, {"tournsize": 2}),
    )
    population = [creator.Bloated(gp.genHalfAndHalf(words, 1, 3)) for _ in range(8)]
    population, _ = gp.harm(population, box, 0.5, 0.2, 2, 0.05, 10, 0.25, 0.9, nbrindsmodel=20, verbose=False)
    return kit.digest([str(tree) for tree in population])


@kit.feature("programs")
def with_the_standard_generator(draw):
    """Crossing keeps the nodes of two trees, whatever is drawn."""
    gp, words = arithmetic("standard")
    pair, own = [gp.PrimitiveTree(gp.genFull(words, 3, 3)) for _ in range(2)], dict(vars(random))
    vars(random).update(STANDARD)
    try:
        pair = gp.cxOnePoint(*gp.cxOnePointLeafBiased(pair[0], pair[1], 0.1))
    finally:
        vars(random).update(own)
    return kit.digest(sorted(node.name for tree in pair for node in tree))

"""Which model comes out, and after how much work, follows from the preprocessor and every heuristic of this release."""

import gzip
import re

import kit
from problem import at_the_threshold, formula

COUNTERS = r"(?m)^(?:restarts|conflicts|decisions|propagations|conflict literals) *: (\d+)"


def dimacs(clauses):
    header = "p cnf %d %d\n" % (max(abs(literal) for clause in clauses for literal in clause), len(clauses))
    return header + "".join(" ".join(map(str, clause)) + " 0\n" for clause in clauses)


def solve_file(path, *options):
    report = kit.run(["minisat", *options, path, "result"], codes=(10, 20))
    # The table's last two columns are rounded, and its first six count.
    progress = [re.findall(r"\d+", row)[:6] for row in re.findall(r"(?m)^\| +\d+ \|.*", report)]
    counters = [int(count) for count in re.findall(COUNTERS, report)]
    result = kit.read("result")
    return [result.split()[0], counters, kit.digest([result, progress])]


def solve(clauses, *options):
    return solve_file(kit.write("formula.cnf", dimacs(clauses)), *options)


def circuit(draw, inputs, gates, constraints):
    """Gates give the preprocessor variables to eliminate, and clauses to subsume and strengthen."""
    clauses = []
    for out in range(inputs + 1, inputs + gates + 1):
        a, b = formula(draw, out - 1, 1, (2,))[0]
        if draw.random() < 0.5:
            clauses += [[-out, a], [-out, b], [out, -a, -b]]
        else:
            clauses += [[-out, a, b], [-out, -a, -b], [out, -a, b], [out, a, -b]]
    return draw.shuffled(clauses + formula(draw, inputs + gates, constraints, (3, 3, 4)))


def pigeons(draw, holes):
    """One pigeon too many, renamed and shuffled."""
    names = draw.shuffled(range(1, holes * (holes + 1) + 1))
    rows = [names[i : i + holes] for i in range(0, len(names), holes)]
    return draw.shuffled(rows + [[-a, -b] for hole in zip(*rows) for i, a in enumerate(hole) for b in hole[:i]])


@kit.feature("models")
def loose_formulas(draw):
    return [solve(formula(draw, variables, count)) for variables, count in ((80, 280), (170, 670), (250, 900))]


@kit.feature("models")
def mixed_lengths(draw):
    return [solve(formula(draw, 150, 620, (2, 3, 3, 3, 4, 4, 5, 6))), solve(formula(draw, 55, 500, (4,)))]


@kit.feature("models")
def circuits(draw):
    return [solve(circuit(draw, 80, 200, constraints)) for constraints in (150, 300, 380)]


@kit.feature("models")
def compressed_input(draw):
    return solve_file(kit.write("formula.cnf.gz", gzip.compress(dimacs(circuit(draw, 60, 120, 220)).encode())))


@kit.feature("options")
def random_decisions(draw):
    clauses, seed = formula(draw, 110, 460), "-rnd-seed=%d" % draw.seed()
    return solve(clauses, seed, "-rnd-freq=%.2f" % draw.uniform(0.02, 0.2)), solve(clauses, seed, "-rnd-init")


@kit.feature("options")
def restarts_and_decay(draw):
    clauses, first = formula(draw, 120, 510), "-rfirst=%d" % draw.integer(5, 40)
    decays = ["-var-decay=%.2f" % draw.uniform(0.7, 0.9), "-cla-decay=%.2f" % draw.uniform(0.8, 0.99)]
    return solve(clauses, first, "-no-luby", "-rinc=1.5"), solve(clauses, first, *decays)


@kit.feature("options")
def learning_and_phases(draw):
    clauses = circuit(draw, 80, 120, 440)
    return [solve(clauses, "-ccmin-mode=%d" % mode, "-phase-saving=%d" % (1 - mode)) for mode in (0, 1)]


@kit.feature("options")
def preprocessing(draw):
    clauses = circuit(draw, 60, 140, 270)
    limits = ["-grow=%d" % draw.integer(2, 12), "-cl-lim=%d" % draw.integer(5, 9)]
    return [solve(clauses, *options) for options in (["-no-pre"], ["-no-elim"], ["-asymm"], ["-rcheck"], limits)]


@kit.feature("options")
def simplified_formula(draw):
    kit.run(["minisat", "-dimacs=simple.cnf"], dimacs(circuit(draw, 70, 180, 200)), codes=(0, 20))
    text = kit.read("simple.cnf")
    return text.splitlines()[0], kit.digest(text)


@kit.feature("threshold")
def long_searches(draw):
    """Long enough for learnt clauses to be thrown away."""
    return [solve(formula(draw, 150, 645)) for _ in range(3)]


@kit.feature("threshold")
def tight_circuits(draw):
    return [solve(circuit(draw, 100, 200, 520)) for _ in range(2)]


@kit.feature("threshold")
def pigeonholes(draw):
    return [solve(pigeons(draw, holes)) for holes in (5, 6)]


@kit.feature("threshold")
def answers(draw):
    found = []
    for clauses in at_the_threshold():
        solve(clauses)
        found.append(kit.read("result"))
    return found

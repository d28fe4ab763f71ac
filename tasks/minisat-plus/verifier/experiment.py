"""The clauses follow from the translations, and the way to a solution from the solver's heuristics."""

import re

import kit


def terms(pairs):
    return " ".join(f"{weight:+d} x{name}" for weight, name in pairs)


def problem(draw, variables, rows, width, top, goal=0):
    """Each constraint holds, with little to spare, for one hidden assignment."""
    hidden = draw.shuffled(name % 2 for name in range(variables))

    def weight(limit):
        return int(draw.text(len(str(limit)) + 3, "0123456789")) % limit + 1

    lines = [f"min: {terms((weight(goal), name) for name in range(variables))} ;"] if goal else []
    for _ in range(rows):
        pairs = [(weight(top) * draw.choice((1, 1, -1)), name) for name in draw.shuffled(range(variables))[:width]]
        bound = sum(each * hidden[name] for each, name in pairs) - weight(top)
        lines.append(f"{terms(pairs)} >= {bound:+d} ;")
    return kit.write("problem.opb", "\n".join(lines) + "\n")


def solve(path, *options):
    text = kit.run(["minisat+", path, "-a", *options], codes=(10, 20, 30))
    answer = re.findall(r"(?m)^(?:[sv] |c MODEL#).*", text)
    counts = [int(count) for count in re.findall(r"(?m)^c (?:conflicts|decisions) +: (\d+)", text)]
    if not answer or len(counts) != 2:
        raise RuntimeError(f"no answer in {text[-200:]!r}")
    return re.findall(r"(?m)^s (.*)", text), kit.digest(answer), re.findall(r"Optimal solution: (\S+)", text), counts


def clauses(path, *options):
    kit.run(["minisat+", path, "-cnf=out.cnf", *options])
    return kit.read("out.cnf").partition("\n")[0]


@kit.feature("translate")
def sizes(draw):
    path = problem(draw, 25, 8, 12, 30)
    return [clauses(path, *options) for options in (["-ca"], ["-cs"], ["-cb"], ["-cm"], ["-cb", "-w"])]


@kit.feature("translate")
def first_solutions(draw):
    return [solve(problem(draw, 45, 45, 9, 12), "-1", way) for way in ("-ca", "-cs", "-cb", "-cm") * 2]


@kit.feature("optimise")
def minima(draw):
    variants = (["-cb"], ["-ca", "-ps0"], ["-cb", "-gs"], ["-w"])
    return [solve(problem(draw, 18, 12, 7, 9, goal=6), *options) for options in variants]


@kit.feature("optimise")
def under_a_limit(draw):
    return solve(problem(draw, 18, 10, 7, 9, goal=9), "-cb", "-goal=90")


@kit.feature("optimise")
def all_solutions(draw):
    return solve(problem(draw, 10, 10, 6, 9), "-cb", "-A")[1:]


@kit.feature("big")
def big_constraints(draw):
    path = problem(draw, 16, 6, 8, 10**24)
    return clauses(path, "-ca"), solve(path, "-1", "-ca"), solve(path, "-1", "-cb")


@kit.feature("big")
def big_objectives(draw):
    return [solve(problem(draw, 11, 7, 6, 9, goal=10**22), "-cb", way) for way in ("-ga", "-gb")]

"""Which model, core or proof comes out, and after how much work, follows from every heuristic of this release."""

import re

import kit
from problem import REFUTED, formula

COUNTERS = r"(?m)^c (\d+) (iterations|restarts|failed literals|conflicts|decisions|fixed variables|propagations)\b"


def dimacs(clauses):
    header = "p cnf %d %d\n" % (max(abs(literal) for clause in clauses for literal in clause), len(clauses))
    return header + "".join(" ".join(map(str, clause)) + " 0\n" for clause in clauses)


def without_comments(text):
    return [line for line in text.splitlines() if not line.startswith("c")]


def outcome(text):
    """Only counters that every configuration of the build prints."""
    lines = without_comments(text)
    counters = sorted((name, int(count)) for count, name in re.findall(COUNTERS, text))
    return [lines[0], kit.digest(lines), [count for _, count in counters]]


def solve(clauses, *options):
    path = kit.write("formula.cnf", dimacs(clauses))
    return outcome(kit.run(["picosat", "-v", *options, path], codes=(0, 10, 20)))


def written(path):
    text = kit.read(path)
    return [text.count("\n"), kit.digest(text)]


def pigeons(draw, holes):
    """One pigeon too many, renamed and shuffled, among clauses that play no part."""
    names = draw.shuffled(range(1, holes * (holes + 1) + 1))
    rows = [names[i : i + holes] for i in range(0, len(names), holes)]
    apart = [[-a, -b] for hole in zip(*rows) for i, a in enumerate(hole) for b in hole[:i]]
    return draw.shuffled(rows + apart + formula(draw, len(names) + 20, 30, (4, 5)))


def assuming(draw, variables, count):
    chosen = draw.shuffled(range(1, variables + 1))[:count]
    return [word for variable in chosen for word in ("-a", variable * draw.choice((1, -1)))]


@kit.feature("models")
def loose_formulas(draw):
    return [solve(formula(draw, variables, count)) for variables, count in ((60, 220), (150, 570), (250, 900))]


@kit.feature("models")
def near_the_threshold(draw):
    return [solve(formula(draw, 100, 420)) for _ in range(3)]


@kit.feature("models")
def long_clauses(draw):
    return [solve(formula(draw, 45, 400, (4,))), solve(formula(draw, 80, 560, (3, 4, 4, 6)))]


@kit.feature("models")
def seeds_and_phases(draw):
    clauses = formula(draw, 110, 440)
    return [solve(clauses, "-s", draw.seed(), "-i", phase) for phase in range(4)]


@kit.feature("steering")
def assumptions(draw):
    clauses = formula(draw, 100, 380)
    return [solve(clauses, *assuming(draw, 100, count)) for count in (2, 5, 9)]


@kit.feature("steering")
def failed_assumptions(draw):
    clauses = formula(draw, 90, 380)
    return [[solve(clauses, "-A", "failed", *assuming(draw, 90, 30)), written("failed")] for _ in range(2)]


@kit.feature("steering")
def limits(draw):
    clauses = formula(draw, 200, 860)
    return solve(clauses, "-l", draw.integer(40, 300)), solve(clauses, "-P", draw.integer(2000, 9000))


@kit.feature("steering")
def without_probing(draw):
    return solve(formula(draw, 100, 425), "--plain")


@kit.feature("steering")
def partial_models(draw):
    return [solve(formula(draw, 90, count), "--partial") for count in (180, 300)]


@kit.feature("steering")
def all_models(draw):
    texts = [dimacs(formula(draw, 16, 48)) for _ in range(2)]
    answers = [without_comments(kit.run(["picosat", "--all"], text, codes=(20,))) for text in texts]
    return [[lines[-1], kit.digest(lines)] for lines in answers]


@kit.feature("steering")
def output_file(draw):
    kit.run(["picosat", "-v", "-o", "answer"], dimacs(formula(draw, 120, 450)), codes=(10, 20))
    return outcome(kit.read("answer"))


@kit.feature("cores")
def clausal_cores(draw):
    formulas = [formula(draw, 40, 370), formula(draw, 110, 700), formula(draw, 70, 480, (2, 3, 3, 3, 4))]
    return [[solve(clauses, "-c", "core"), written("core")] for clauses in formulas]


@kit.feature("cores")
def variable_cores(draw):
    return solve(pigeons(draw, 5), "-V", "variables", "-c", "core"), written("variables"), written("core")


@kit.feature("cores")
def cores_of_cores(draw):
    kit.write("0", dimacs(formula(draw, 70, 520)))
    for turn in range(4):
        kit.run(["picosat", "-s", draw.seed(), "-i", 3, "-c", turn + 1, turn], codes=(20,))
    return [written(name) for name in "1234"]


@kit.feature("proofs")
def formats(draw):
    found = []
    for clauses in (formula(draw, 90, 600), pigeons(draw, 5)):
        found.append(solve(clauses, "-t", "compact", "-T", "extended", "-r", "rup"))
        found += [written(name) for name in ("compact", "extended", "rup")]
    return found


@kit.feature("proofs")
def written_while_searching(draw):
    return solve(formula(draw, 80, 540), "-s", draw.seed(), "-i", 3, "-R", "rup"), written("rup")


@kit.feature("proofs")
def whole_proof(draw):
    solve(REFUTED, "-T", "proof")
    return kit.read("proof")

"""Nothing here depends on the random numbers: every quartet is clear, and model parameters are given."""

import re

import kit

DNA, AMINO = "ACGT", "ARNDCQEGHILKMFPSTWYV"
RIGHT, WRONG = "((a,b),(c,d),(e,f));\n", "((a,c),(b,d),(e,f));\n"


def evolved(draw, text, letters):
    rate = draw.uniform(0.14, 0.22)
    return "".join(draw.choice(letters) if draw.uniform(0, 1) < rate else letter for letter in text)


def puzzle(draw, letters, length, menu, trees=""):
    """Three pairs of sisters. Returns the report."""
    root = draw.text(length, letters)
    parents = [evolved(draw, root, letters) for _ in range(3)]
    rows = [evolved(draw, parent, letters) for parent in parents for _ in range(2)]
    kit.write("data", "6 %d\n" % length + "".join("%-10s%s\n" % pair for pair in zip("abcdef", rows)))
    files = ["data", kit.write("trees", trees)] if trees else ["data"]
    kit.run(["puzzle", *files], "\n".join([*menu.split(), "y", ""]))
    return kit.read(files[-1] + ".puzzle")


def distances():
    rows = [line.split()[1:] for line in kit.read("data.dist").splitlines()[1:]]
    return [float(word) for i, row in enumerate(rows) for word in row[:i]]


def likelihoods(report):
    return [float(value) for value in re.findall(r"log L: (-[\d.]+)", report)]


def leaf_branches(report):
    """In percent."""
    return [100 * float(length) for length in re.findall(r"(?m)^[a-f] +\d +([\d.]+)", report)[:6]]


@kit.feature("distances")
def nucleotides(draw):
    puzzle(draw, DNA, 80, "k k k t %.2f" % draw.uniform(1, 3))
    return distances()


@kit.feature("distances")
def gamma_rates(draw):
    puzzle(draw, DNA, 120, "k k k t 1.5 w a %.2f" % draw.uniform(1.5, 3))
    return distances()


@kit.feature("distances")
def proteins(draw):
    puzzle(draw, AMINO, 80, "k k k d d m m")
    return distances()


@kit.feature("trees")
def competing_trees(draw):
    report = puzzle(draw, DNA, 300, "t 1.2", RIGHT + WRONG)
    return likelihoods(report), leaf_branches(report)


@kit.feature("trees")
def protein_tree(draw):
    report = puzzle(draw, AMINO, 70, "d d m", RIGHT)
    return likelihoods(report), leaf_branches(report)


@kit.feature("trees")
def clock(draw):
    return [value / 100 for value in likelihoods(puzzle(draw, DNA, 250, "t 0.8 z l 1", RIGHT))]


@kit.feature("quartets")
def reconstruction(draw):
    report = puzzle(draw, DNA, 400, "t 0.7 n 50")
    tree = "".join(kit.read("data.tree").split())
    sisters = sorted("".join(sorted(pair)) for pair in re.findall(r"\((\w):[\d.]+,(\w):[\d.]+\)", tree))
    return sisters, [value / 10 for value in likelihoods(report)]


@kit.feature("quartets")
def likelihood_mapping(draw):
    report = puzzle(draw, DNA, 200, "b t 0.7")
    counts = re.findall(r"Number of (?:un|partly )?resolved +quartets[^:]*: +(\d+)", report)
    assert counts, "the report has no statistics"
    return counts, [100 * distance for distance in distances()], kit.read("data.eps")[:4]

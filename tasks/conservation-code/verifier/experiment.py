"""Scores the columns of generated protein families."""

import re

import kit

ACIDS = "ARNDCQEGHILKMFPSTWYV"


def family(draw, count=14, length=30):
    """Columns range from conserved to variable, and two of them are mostly gaps."""
    columns = []
    for place in range(length):
        usual, others, rate = draw.choice(ACIDS), draw.text(6, ACIDS), draw.uniform(0, 0.9)
        column = [draw.choice(others) if draw.uniform() < rate else usual for _ in range(count)]
        gaps = count // 2 if place in (9, 21) else draw.choice((0, 0, 0, 1, 3))
        for row in draw.shuffled(range(count))[: gaps if place else 0]:
            column[row] = "-"
        columns.append(column)
    return ["".join(row) for row in zip(*columns)]


def fasta(draw):
    return kit.write("family.fasta", "".join(">p%d\n%s\n" % pair for pair in enumerate(family(draw))))


def clustal(draw):
    rows = family(draw)
    blocks = ["".join("p%-9d %s\n" % (i, row[at : at + 15]) for i, row in enumerate(rows)) for at in (0, 15)]
    return kit.write("family.aln", "CLUSTAL W (1.83) multiple sequence alignment\n\n" + "\n".join(blocks))


def parsed(text):
    scores = [float(word) for word in re.findall(r"(?m)^\d+\t(?:[A-Z]\t)?(-?\d+\.\d+)", text)]
    assert scores, text[-300:]
    return scores


def run(path, *options):
    return kit.run(["python", kit.WORKSPACE + "/score_conservation.py", *options, path])


def score(path, *options):
    return parsed(run(path, *options))


def matrix(name):
    return "-m", kit.WORKSPACE + "/matrix/" + name


@kit.feature("divergence")
def defaults(draw):
    return score(fasta(draw)), score(clustal(draw))


@kit.feature("divergence")
def windows_and_gaps(draw):
    path = fasta(draw)
    return score(path, "-w", 5, "-b", 0.3, "-g", 0.6), score(path, "-w", 0, "-l", "False", "-p", "False")


@kit.feature("divergence")
def standard_scores_of_one_sequence(draw):
    run(clustal(draw), "-n", "-a", "p3", "-o", "scores")
    return parsed(kit.read("scores"))


@kit.feature("divergence")
def given_weights(draw):
    kit.write("family.weights", "".join("p%d %.3f\n" % (i, draw.uniform(0.2, 2)) for i in range(14)))
    return score(fasta(draw))


@kit.feature("methods")
def entropies(draw):
    path = fasta(draw)
    return [score(path, "-s", name) for name in ("shannon_entropy", "property_entropy", "property_relative_entropy")]


@kit.feature("methods")
def backgrounds(draw):
    path, folder = clustal(draw), kit.WORKSPACE + "/distributions/"
    return (
        score(path, "-s", "relative_entropy", "-d", folder + "swissprot.distribution"),
        score(path, "-d", folder + "pf.distribution"),
    )


@kit.feature("methods")
def sums_of_pairs(draw):
    return score(fasta(draw), "-s", "sum_of_pairs", *matrix("blosum80.bla"))


@kit.feature("neumann")
def with_log_odds(draw):
    return score(fasta(draw), "-s", "vn_entropy", *matrix("blosum62.bla"))


@kit.feature("neumann")
def with_target_frequencies(draw):
    return score(clustal(draw), "-s", "vn_entropy", "-w", 1, "-p", "False", *matrix("blosum62.qij"))

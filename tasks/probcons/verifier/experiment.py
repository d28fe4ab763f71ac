"""The program works in single precision, so the families leave no doubt about where a gap belongs."""

import re

import kit

AMINO = "ARNDCQEGHILKMFPSTWYV"


def ancestor(draw, length):
    """No residue comes back within seven places."""
    text = ""
    while len(text) < length:
        text += draw.choice([letter for letter in AMINO if letter not in text[-7:]])
    return text


def family(draw, count=3):
    """An alignment in which each row has one deletion, between conserved residues."""
    text, rows = ancestor(draw, 14 * count + 8), []
    free = [place for place in range(4, len(text) - 4) if place % 14 in (0, 1, 2, 3)]
    for i in range(count):
        row, size = list(text), draw.integer(1, 3)
        for place in draw.shuffled(free)[:count]:
            row[place] = draw.choice([letter for letter in AMINO if letter not in text[max(place - 5, 0) : place + 6]])
        row[14 * i + 7 : 14 * i + 7 + size] = "-" * size
        rows.append("".join(row))
    return rows


def fasta(rows, path="in.fa"):
    return kit.write(path, "".join(">s%d\n%s\n" % pair for pair in enumerate(rows)))


def unaligned(rows, path="in.fa"):
    return fasta([row.replace("-", "") for row in rows], path)


def rows_of(text):
    return sorted("".join(entry.split()) for entry in text.split(">")[1:])


def parameters(path):
    return [[float(word) for word in line.split()] for line in kit.read(path).splitlines()[:3]]


@kit.feature("train")
def transitions(draw):
    kit.run(["probcons", "-t", "model", unaligned(family(draw), "a.fa"), unaligned(family(draw, 2), "b.fa")])
    return parameters("model")


@kit.feature("train")
def emissions(draw):
    kit.run(["probcons", "-e", "-t", "model", unaligned(family(draw))])
    return parameters("model"), [float(word) for word in kit.read("model").splitlines()[-1].split()]


@kit.feature("train")
def second_round(draw):
    path = unaligned(family(draw))
    kit.run(["probcons", "-t", "first", path])
    kit.run(["probcons", "-p", "first", "-t", "second", path])
    return parameters("second")[1:]


@kit.feature("align")
def expected_accuracy(draw):
    unaligned(family(draw, 4))
    text = kit.run("probcons -v -ir 2 -annot columns in.fa 2> log")
    accuracies = [float(value) for value in re.findall(r"(?m)^Computing posterior.* -- (\S+)$", kit.read("log"))]
    columns = [int(word) for word in kit.read("columns").split()]
    return rows_of(text), [100 * value for value in accuracies], sum(columns) / len(columns)


@kit.feature("align")
def pretrained_clustal(draw):
    text = kit.run(["probcons", "-pre", 1, "-c", 1, "-ir", 0, "-clustalw", unaligned(family(draw))])
    return sorted(re.findall(r"(?m)^(s\d) +(\S+)$", text))


@kit.feature("align")
def viterbi_pairs(draw):
    kit.run(["probcons", "-pairs", "-viterbi", unaligned(family(draw))])
    return [rows_of(kit.read(name + ".fasta")) for name in ("s0-s1", "s1-s2")]


@kit.feature("score")
def against_a_reference(draw):
    rows = family(draw)
    kit.write("test.fa", kit.run(["probcons", "-ir", 0, "-a", unaligned(rows)]))
    fasta([row.replace("-", "").ljust(len(row), "-") if i else row for i, row in enumerate(rows)], "reference.fa")
    reports = [kit.run(["compare", "test.fa", "reference.fa", *options]) for options in ([], ["-col"])]
    return [[float(word) for word in report.split()[1:]] for report in reports]


@kit.feature("score")
def projections(draw):
    kit.run(["project", fasta(family(draw))])
    return [rows_of(kit.read(name + ".fasta")) for name in ("s0-s1", "s0-s2")]

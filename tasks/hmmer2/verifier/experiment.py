"""Profiles hold rounded single-precision scores, so only sums of them are compared.

Random numbers are SQUID's, which is a dependency, so of a calibration only its effect is checked.
"""

import re

import kit

AMINO = "ACDEFGHIKLMNPQRSTVWY"


def family(draw, letters=AMINO, count=7, length=40):
    """An alignment in which each row has lost a few residues of its own."""
    ancestor, rows = draw.text(length, letters), []
    for i in range(count):
        row = [draw.choice(letters) if draw.uniform(0, 1) < 0.3 else letter for letter in ancestor]
        row[4 + 4 * i : 6 + 4 * i] = "--"
        rows.append("".join(row))
    return ancestor, rows


def build(rows, name, *options):
    text = "# STOCKHOLM 1.0\n\n" + "".join("s%d %s\n" % pair for pair in enumerate(rows)) + "//\n"
    kit.run(["hmmbuild", "-n", name, *options, "profile.hmm", kit.write("family.sto", text)])
    return "profile.hmm"


def scores(text):
    """The number of nodes, and sums of the match scores and of the transition scores."""
    lines = [line.split() for line in text.split("\nHMM ")[1].splitlines()[3:-1]]
    width = len(lines[1])
    matches = [int(word) for line in lines[0::3] for word in line[1:width]]
    moves = [int(word) for line in lines[2::3] for word in line[1:] if word != "*"]
    return [len(lines) // 3, kit.sketch([score / 100 for score in matches]), sum(moves) / 100]


@kit.feature("build")
def modes(draw):
    rows = family(draw)[1]
    return [scores(kit.read(build(rows, "a", "-F", "--amino", "--wpb", *mode))) for mode in ([], ["-f"], ["-g"])]


@kit.feature("build")
def weightings(draw):
    rows = family(draw)[1]
    choices = (["--wnone", "--noeff"], ["--wblosum", "--idlevel", 0.513], ["--wpb", "--fast"])
    return [scores(kit.read(build(rows, "a", "-F", "--amino", *options))) for options in choices]


@kit.feature("build")
def binary_and_back(draw):
    path = build(family(draw, "ACGT", 8, 60)[1], "dna", "--nucleic", "--wpb", "--binary")
    kit.run(["hmmconvert", "-a", path, "text.hmm"])
    return scores(kit.read("text.hmm"))


def relative(draw, ancestor, rate=0.15):
    """The ends are conserved, which leaves no doubt about where a domain lies."""
    core = "".join(draw.choice(AMINO) if draw.uniform(0, 1) < rate else letter for letter in ancestor[6:-6])
    return ancestor[:6] + core + ancestor[-6:]


def protein(draw, ancestors):
    return "".join(draw.text(draw.integer(10, 30), AMINO) + relative(draw, one) for one in ancestors) + "GS"


def fasta(sequences):
    return kit.write("proteins.fa", "".join(">p%d\n%s\n" % pair for pair in enumerate(sequences)))


def domains(text):
    rows = re.findall(r"(?m)^(\w+) +\d+/\d+ +(\d+) +(\d+) \S\S +\d+ +\d+ \S\S +(\S+) +(\S+)$", text)
    assert rows, "no domain was found"
    return sorted([name, int(start), int(end), float(bits), float(e)] for name, start, end, bits, e in rows)


def search(draw, *options):
    ancestor, rows = family(draw)
    proteins = fasta([protein(draw, [ancestor] * copies) for copies in (1, 2, 1, 3)] + [draw.text(90, AMINO)])
    profile = build(rows, "a", "--amino", "--wpb")
    return [row[:4] for row in domains(kit.run(["hmmsearch", "-T", 5, *options, profile, proteins]))]


@kit.feature("search")
def viterbi(draw):
    return search(draw)


@kit.feature("search")
def threads(draw):
    return search(draw, "--cpu", 2, "--null2")


@kit.feature("search")
def alignment_and_consensus(draw):
    ancestor, rows = family(draw)
    profile = build(rows, "a", "--amino", "--wpb")
    members = [relative(draw, ancestor, 0.05) for _ in range(3)]
    members = [members[0], members[1][:15] + "PPP" + members[1][15:], members[2][:20] + members[2][24:]]
    kit.run(["hmmalign", "-o", "out.sto", profile, fasta(members)])
    aligned = re.findall(r"(?m)^p\d +(\S+)$", kit.read("out.sto"))
    return aligned, "".join(kit.run(["hmmemit", "-q", "-c", profile]).splitlines()[1:]).upper()


def library(draw):
    families = [family(draw) for _ in range(3)]
    for name, (_, rows) in zip("abc", families):
        path = build(rows, name, "-A", "--amino", "--wpb")
    return path, [ancestor for ancestor, _ in families]


@kit.feature("library")
def calibrated_scan(draw):
    path, ancestors = library(draw)
    kit.run(["hmmcalibrate", "--num", 800, "--fixed", 40, "--seed", draw.seed(), path])
    slopes = [float(slope) for slope in re.findall(r"(?m)^EVD +\S+ +(\S+)", kit.read(path))]
    query = fasta([protein(draw, draw.shuffled(ancestors + ancestors[:1]))])
    found = domains(kit.run(["hmmpfam", "--cpu", 2, "-T", 5, path, query]))
    return [0.05 < slope < 2 for slope in slopes], [[*row[:4], row[4] < 1] for row in found]


@kit.feature("library")
def fetched(draw):
    path = library(draw)[0]
    kit.run(["hmmindex", path])
    return scores(kit.run(["hmmfetch", path, draw.choice("abc")]))

"""Orders the shuffled pieces of a generated genome."""

import re

import kit


def reverse(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def assembly(draw, gaps):
    """Writes a reference, contigs with a substitution each, and one foreign contig. A negative gap is an overlap."""
    spans, start = [], 150
    for gap in gaps + [0]:
        spans.append((start, start + draw.integer(850, 1000)))
        start = spans[-1][1] + gap
    genome = draw.text(start + 150, "ACGT")
    contigs = [("foreign", draw.text(200, "ACGT"))]
    for number, (start, end) in enumerate(spans):
        bases = genome[start : start + 430] + reverse(genome[start + 430]) + genome[start + 431 : end]
        contigs.append(("c%d" % number, draw.choice((bases, reverse(bases)))))
    kit.write("reference.fa", ">reference\n%s\n" % genome)
    kit.write("contigs.fa", "".join(">%s\n%s\n" % pair for pair in draw.shuffled(contigs)))


def abacas(*options):
    kit.run(["perl", kit.WORKSPACE + "/abacas", "-r", "reference.fa", "-q", "contigs.fa", "-o", "out", *options])


def sequence(path):
    return "".join(line for line in kit.read(path).splitlines() if not line.startswith(">"))


def layout():
    contigs = [line.split()[2:5] for line in kit.read("out.crunch").splitlines()]
    gaps = [line.split()[1:4] for line in kit.read("out.gaps").splitlines()]
    assert contigs, "no contig was placed"
    return contigs, gaps, kit.read("out.bin").split(), kit.digest(sequence("out.fasta"))


@kit.feature("nucmer")
def gaps_and_overlaps(draw):
    assembly(draw, draw.shuffled([-40, -25] + [draw.integer(20, 300) for _ in range(4)]))
    abacas("-p", "nucmer", "-m", "-b", "-N", "-g", "missing")
    files = ("out.MULTIFASTA.fa", "out.contigsInbin.fas", "out.NoNs.fasta", "missing.Gaps_onRef")
    return layout(), [kit.digest(sequence(path)) for path in files]


@kit.feature("promer")
def translated(draw):
    assembly(draw, draw.shuffled([-40, draw.integer(50, 300), draw.integer(50, 300)]))
    abacas("-p", "promer", "-d")
    return layout()


@kit.feature("primers")
def across_a_gap(draw):
    """The short last stretch of Ns has no right flank, so there is one gap to close."""
    assembly(draw, [draw.integer(150, 200)])
    # Lengths, temperatures, flank, product sizes, GC contents, clamp, and what to leave out at the ends of contigs.
    answers = (20, 18, 25, 60, 50, 70, 400, 700, 1000, 20, 50, 80, 1, 20)
    abacas("-p", "nucmer")
    command = ["perl", kit.WORKSPACE + "/abacas", "-r", "reference.fa", "-q", "out.fasta", "-e"]
    kit.run(command, "".join("%d\n" % answer for answer in answers))
    (left,), (right,) = (re.findall("[ACGT]{15,}", kit.read(name + "_primers.out")) for name in ("sense", "antiSense"))
    molecule = sequence("out.fasta")
    product = molecule[molecule.index(left) : molecule.index(reverse(right)) + len(right)]
    assert 18 <= len(left) <= 25 and 18 <= len(right) <= 25 and 700 <= len(product) <= 1000
    return layout(), product.count("N")

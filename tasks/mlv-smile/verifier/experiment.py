"""Finds motifs that are planted in generated sequences. Tables are sorted by name, since scores can tie."""

import glob
import re

import kit


def sequences(draw, path, boxes, share=0.9):
    records = []
    for number in range(30):
        planted = draw.text(draw.integer(4, 6), "ACGT").join(boxes) if number < 30 * share else ""
        bases = draw.text(draw.integer(15, 40), "ACGT") + planted + draw.text(draw.integer(15, 40), "ACGT")
        records.append(">s%d\n%s\n" % (number, bases))
    kit.write(path, "".join(records))


def smile(length, errors, boxes, *lines):
    kit.write("alphabet", "Type:Nucleotides\nA\nC\nG\nT\n")
    head = ["FASTA file fasta", "Output file out", "Alphabet file alphabet", "Quorum 70"]
    head += ["Total min length %d" % length, "Total max length %d" % length, "Total substitutions %d" % errors]
    text = "\n".join([*head, "Boxes %d" % boxes, "", *lines, ""])
    kit.run(["perl", kit.WORKSPACE + "/Lanceur/smile", kit.write("parameters", text)])


def two_boxes(low, high, *more):
    box = ["Min length 5", "Max length 5", "Substitutions 0"]
    return ["BOX 1", *box, "Min spacer length %d" % low, "Max spacer length %d" % high, *more, "", "BOX 2", *box, ""]


def models(path):
    return sorted(line.split() for line in kit.read(path).splitlines() if re.match(r"[ACGT_]+ \d", line))


def ratings(path, columns):
    """The first numbers of the first few motifs, from each table."""
    rows = [line for line in kit.read(path).splitlines() if re.match(r"[ACGT_]{5,}\s+\d", line)]
    assert rows, "no motif was rated"
    table = sorted([row.split()[0], *map(float, re.findall(r"-?\d+(?:\.\d+)?", row)[:columns])] for row in rows)
    return len(table), table[:16]


@kit.feature("single")
def exact(draw):
    sequences(draw, "fasta", [draw.text(9, "ACGT")])
    smile(5, 0, 1, "Shufflings 20", "Size k-mer 1")
    return models("out"), ratings("out.shuffle", 4)


@kit.feature("single")
def with_a_substitution(draw):
    sequences(draw, "fasta", [draw.text(8, "ACGT")])
    smile(8, 1, 1, "Shufflings 10", "Size k-mer 2")
    return kit.digest(models("out")), ratings("out.shuffle", 4)


@kit.feature("boxes")
def spacer(draw):
    sequences(draw, "fasta", [draw.text(6, "ACGT"), draw.text(6, "ACGT")])
    smile(10, 0, 2, *two_boxes(4, 8), "Shufflings 20", "Size k-mer 2")
    return models("out"), ratings("out.shuffle", 4)


@kit.feature("boxes")
def delta(draw):
    sequences(draw, "fasta", [draw.text(6, "ACGT"), draw.text(6, "ACGT")])
    smile(10, 0, 2, *two_boxes(4, 8, "Delta 1"), "Shufflings 5", "Size k-mer 1")
    rated = sorted(glob.glob("out*.shuffle"))
    assert rated, "no range was rated"
    return [[path, models(path[: -len(".shuffle")]), ratings(path, 4)] for path in rated]


@kit.feature("against")
def controls(draw):
    boxes = [draw.text(9, "ACGT")]
    sequences(draw, "fasta", boxes)
    sequences(draw, "controls", boxes, draw.uniform(0.1, 0.4))
    smile(7, 1, 1, "Against wrong sequences controls")
    return ratings("out.against", 5)

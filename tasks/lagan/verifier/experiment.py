"""Aligns descendants of a generated sequence."""

import re

import kit


def tool(name, *arguments):
    return kit.run([kit.WORKSPACE + "/" + name, *arguments])


def mutated(draw, bases, rate=0.08):
    pieces, place = [], 0
    while place < len(bases):
        chance = draw.uniform()
        if chance < rate / 20:
            place += draw.integer(1, 8)
        elif chance < rate / 10:
            pieces.append(draw.text(draw.integer(1, 8), "ACGT"))
        else:
            pieces.append(draw.choice("ACGT") if chance < rate else bases[place])
            place += 1
    return "".join(pieces)


def fasta(name, bases):
    return kit.write(name + ".fa", ">%s\n%s\n" % (name, "\n".join(re.findall(".{1,60}", bases))))


def relatives(draw, names, length):
    """Conserved blocks give anchors. Between them, the alignment depends on every score."""
    blocks = [(draw.text(length // 7, "ACGT"), 0.4 if number % 2 else 0.05) for number in range(7)]
    return [fasta(name, "".join(mutated(draw, *block) for block in blocks)) for name in names]


def rows(text):
    found = ["".join(record.splitlines()[1:]) for record in text.split(">")[1:]]
    assert len(found) > 1 and all(found), text[:200]
    return [[len(row), row.count("-"), kit.digest(row)] for row in found]


def score(text):
    return re.findall(r"-?\d+", tool("utils/scorealign", kit.write("scored.mfa", text), 0))


@kit.feature("pairs")
def as_fasta(draw):
    text = tool("lagan.pl", *relatives(draw, "ab", 4200), "-mfa")
    return rows(text), score(text)


@kit.feature("pairs")
def as_blocks(draw):
    lines = re.findall(r"[ACGT-]{20,}", tool("lagan.pl", *relatives(draw, "ab", 2100)))
    assert lines
    return len(lines), kit.digest(lines)


@kit.feature("pairs")
def packed(draw):
    tool("lagan.pl", *relatives(draw, "ab", 2100), "-bin", "-out", "packed")
    return rows(tool("utils/bin2mf", "packed"))


@kit.feature("families")
def three_species(draw):
    text = tool("mlagan", *relatives(draw, ("ant", "bee", "cow"), 1200), "-tree", "((ant bee) cow)")
    projected = kit.run(["perl", kit.WORKSPACE + "/utils/mproject.pl", kit.write("all.mfa", text), "ant", "cow"])
    return rows(text), score(text), rows(projected)


@kit.feature("shuffled")
def inversion(draw):
    left, middle, right = (draw.text(draw.integer(1400, 1700), "ACGT") for _ in range(3))
    inverted = middle[::-1].translate(str.maketrans("ACGT", "TGCA"))
    text = tool("slagan.pl", fasta("a", left + middle + right), fasta("b", mutated(draw, left + inverted + right)))
    return re.findall(r"(?m)^>\s*(\d:\S+ [+-])", text), rows(text)

"""Trains on generated genes of three exons, and finds real genes with the models that come with the source."""

import gzip
import itertools
import re

import kit

CODONS = sorted({"".join(bases) for bases in itertools.product("ACGT", repeat=3)} - {"TAA", "TAG", "TGA"})


def tool(name, *arguments):
    return kit.run(["perl"] * name.endswith(".pl") + [kit.WORKSPACE + "/" + name, *arguments])


def gene(draw, usage):
    coding = "ATG" + "".join(draw.choice(usage) for _ in range(draw.integer(160, 200))) + "TAA"
    first, second = draw.integer(100, 170), draw.integer(280, 380)
    bases, exons = draw.text(250, "AACGTT"), []
    for label, exon in (("Einit", coding[:first]), ("Exon", coding[first:second]), ("Eterm", coding[second:])):
        exons.append((label, len(bases) + 1, len(bases) + len(exon)))
        bases += exon + "GTAAGT" + draw.text(draw.integer(60, 120), "AACGTT") + "TTTTCAG"
    return bases + draw.text(150, "AACGTT"), exons


def train(draw):
    usage = CODONS + draw.shuffled(CODONS)[:15] * 10
    genes = list(enumerate(gene(draw, usage) for _ in range(25)))
    kit.write("genome.dna", "".join(">s%d\n%s\n" % (i, bases) for i, (bases, _) in genes))
    tables = (">s%d\n" % i + "".join("%s %d %d g%d\n" % (*exon, i) for exon in exons) for i, (_, exons) in genes)
    kit.write("genome.ann", "".join(tables))
    tool("fathom", "genome.ann", "genome.dna", "-categorize", 200)
    tool("fathom", "uni.ann", "uni.dna", "-export", 200, "-plus")
    tool("forge", "export.ann", "export.dna")
    kit.write("model", tool("hmm-assembler.pl", "generated", "."))


@kit.feature("train")
def model(draw):
    train(draw)
    scores = kit.read("model").split("<SEQUENCE_MODELS>")[1]
    parts = [re.findall(r"-?\d+\.\d+", part) for part in re.split(r"(?m)^(?=[A-Z])", scores)]
    return kit.digest(kit.read("export.aa").split()), [kit.sketch(map(float, part)) for part in parts if part]


def exons(text):
    rows = [line.split() for line in text.splitlines() if line.startswith("E")]
    assert rows, "no exon was found"
    return [[*row[:4], float(row[4])] for row in rows]


def variant(draw, name):
    with gzip.open("%s/DNA/%s.dna.gz" % (kit.WORKSPACE, name), "rt") as file:
        bases = "".join(file.read().split(">")[1].splitlines()[1:])
    bases = "".join(draw.choice("ACGT") if draw.uniform() < 0.01 else base for base in bases)
    text = tool("snap", "-quiet", name, kit.write("variant.dna", ">variant\n%s\n" % bases))
    return exons(text), kit.digest(tool("zff2gff3.pl", kit.write("variant.zff", text)))


@kit.feature("worm")
def worm(draw):
    return variant(draw, "worm")


@kit.feature("thale")
def thale_cress(draw):
    return variant(draw, "thale")

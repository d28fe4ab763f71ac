"""Anchor files are left out: the program reads them with the wrong integer width."""

import re

import kit

DNA, AMINO = "ACGT", "ARNDCQEGHILKMFPSTWYV"
CODONS = [a + b + c for a in DNA for b in DNA for c in DNA if a + b + c not in ("TAA", "TAG", "TGA")]


def mutated(draw, units, choices, rate):
    pieces = []
    for unit in units:
        chance = draw.uniform(0, 1) / rate
        if chance < 0.8:
            pieces.append(draw.choice(choices))
        elif chance < 0.9:
            pieces += [unit, draw.choice(choices), draw.choice(choices)]
        elif chance > 1:
            pieces.append(unit)
    return "".join(pieces)


def family(draw, choices, count, length, rate=0.2):
    ancestor = [draw.choice(choices) for _ in range(length)]
    return [mutated(draw, ancestor, choices, rate) for _ in range(count)]


def motifs(draw, letters, count, length):
    """Two shared segments in sequences that are otherwise unrelated."""
    pairs = zip(family(draw, letters, count, length, 0.1), family(draw, letters, count, length, 0.1))
    return ["".join(draw.text(draw.integer(8, 30), letters) + part for part in pair) for pair in pairs]


def align(sequences, *options):
    lines = []
    for i, text in enumerate(sequences):
        lines += [">s%d" % i] + [text[start : start + 60] for start in range(0, len(text), 60)]
    path = kit.write("in.fa", "\n".join(lines) + "\n")
    report = kit.run(["dialign-tx", *options, kit.WORKSPACE + "/conf", path, "out.fa"])
    rows = ["".join(entry.split()[1:]) for entry in kit.read("out.fa").split(">")[1:]]
    return [float(re.search(r"Total weight: (\S+)", report).group(1)), len(rows[0]), kit.digest(rows)]


@kit.feature("dna")
def related_genes(draw):
    return [align(family(draw, DNA, count, length), "-D") for count, length in ((2, 200), (5, 110))]


@kit.feature("dna")
def fast_dna(draw):
    return align(family(draw, DNA, 6, 100), "-D", "-F")


@kit.feature("dna")
def regulatory_motifs(draw):
    sequences = motifs(draw, DNA, 4, 30)
    return [align(sequences, "-D", "-l", level) for level in (0, 2)]


@kit.feature("dna")
def longer_fragments(draw):
    return align(family(draw, DNA, 3, 160, 0.1), "-D", "-p", "dna_diag_prob_150_exp_110000")


@kit.feature("proteins")
def related_proteins(draw):
    return align(family(draw, AMINO, 6, 90, 0.35))


@kit.feature("proteins")
def fast_domains(draw):
    return align(motifs(draw, AMINO, 5, 25), "-F")


@kit.feature("proteins")
def less_sensitive(draw):
    return align(family(draw, AMINO, 4, 80, 0.3), "-l1")


def genes(draw):
    return ["ATG" + text + "TAA" for text in family(draw, CODONS, 4, 60)]


@kit.feature("translations")
def first_frame(draw):
    return align(genes(draw), "-T")


@kit.feature("translations")
def longest_frames(draw):
    return align([draw.text(draw.integer(3, 11), "CG") + gene + "CCGC" for gene in genes(draw)], "-L")


@kit.feature("translations")
def chosen_frames_as_protein(draw):
    return align([draw.text(draw.integer(3, 11), "CG") + gene + "CCGC" for gene in genes(draw)], "-O", "-P")

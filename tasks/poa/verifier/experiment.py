"""Scores are integers and every tie has a rule, so whole alignments are compared."""

import kit

DNA, AMINO = "acgt", "ARNDCQEGHILKMFPSTWYV"


def matrix(draw, letters, header=""):
    """Without a header, the program's own gap penalties hold."""
    scores = {}
    for i, a in enumerate(letters):
        for b in letters[: i + 1]:
            scores[a, b] = scores[b, a] = draw.integer(4, 8) if a == b else draw.integer(-5, -1)
    rows = ["  " + " ".join(letters)] + [a + "".join(" %d" % scores[a, b] for b in letters) for a in letters]
    return kit.write("scores.mat", header + "\n".join(rows) + "\n")


def mutated(draw, text, letters, rate):
    pieces = []
    for letter in text:
        chance = draw.uniform(0, 1) / rate
        if chance < 0.6:
            pieces.append(draw.choice(letters))
        elif chance < 0.8:
            pieces.append(letter + draw.text(draw.integer(1, 4), letters))
        elif chance > 1:
            pieces.append(letter)
    return "".join(pieces)


def family(draw, letters, count, length, rate=0.2):
    members = [draw.text(length, letters)]
    while len(members) < count:
        members.append(mutated(draw, draw.choice(members), letters, rate))
    return members


def fasta(name, sequences):
    return kit.write(name + ".fa", "".join(">%s%d\n%s\n" % (name, i, text) for i, text in enumerate(sequences)))


def align(scores, *options, output="-pir", path="out"):
    kit.run(["poa", *options, output, path, scores])
    text = kit.read(path)
    return [len(text), kit.digest(text)]


@kit.feature("alignment")
def local_dna(draw):
    scores = matrix(draw, DNA)
    return [align(scores, "-read_fasta", fasta("s", family(draw, DNA, 8, length))) for length in (90, 200)]


@kit.feature("alignment")
def global_proteins(draw):
    scores = matrix(draw, AMINO, "GAP-PENALTIES=10 3 1\nGAP-TRUNCATION-LENGTH=4\n")
    path = fasta("s", [text.lower() for text in family(draw, AMINO, 7, 130, 0.35)])
    return align(scores, "-toupper", "-do_global", "-read_fasta", path, output="-clustal")


@kit.feature("alignment")
def guide_trees(draw):
    scores, path = matrix(draw, DNA), fasta("s", family(draw, DNA, 6, 110))
    pairs = "".join("s%d\ts%d\t%d\n" % (i, j, draw.integer(10, 900)) for i in range(6) for j in range(i))
    given = ["-read_pairscores", kit.write("pairs", pairs), "-preserve_seqorder"]
    return [align(scores, "-do_progressive", "-read_fasta", path, *options) for options in ([], given)]


@kit.feature("alignment")
def shuffled_domains(draw):
    domains = [draw.text(40, AMINO) for _ in range(4)]
    proteins = [mutated(draw, "".join(draw.shuffled(domains)[:3]), AMINO, 0.15) for _ in range(6)]
    return align(matrix(draw, AMINO), "-fuse_all", "-read_fasta", fasta("s", proteins), output="-po")


@kit.feature("graphs")
def merged_alignments(draw):
    scores, members = matrix(draw, AMINO), family(draw, AMINO, 9, 100, 0.3)
    for name, output, part in (("a", "-po", members[:3]), ("b", "-pir", members[3:6]), ("c", "-clustal", members[6:])):
        align(scores, "-read_fasta", fasta(name, part), output=output, path=name)
    two = align(scores, "-read_msa", "a", "-read_msa2", "b")
    return two, align(scores, "-read_msa_list", kit.write("list", "a\nb\nc\n"), "-do_global")


@kit.feature("graphs")
def filtered_and_extended(draw):
    scores, members = matrix(draw, DNA), family(draw, DNA, 8, 120)
    align(scores, "-read_fasta", fasta("s", members[:6]), output="-po", path="saved")
    names = kit.write("names", "".join("SOURCENAME=s%d\n" % i for i in draw.shuffled(range(6))[:3]))
    more = fasta("t", members[6:])
    return [align(scores, "-read_msa", "saved", how, names, "-read_fasta", more) for how in ("-subset", "-remove")]


@kit.feature("graphs")
def consensus(draw):
    forms = family(draw, DNA, 2, 140, 0.35)
    path = fasta("r", [mutated(draw, form, DNA, 0.04) for form in forms for _ in range(5)])
    scores = matrix(draw, DNA)
    return [align(scores, "-read_fasta", path, "-hb", *options) for options in (["-hbmin", 0.875], ["-best"])]


@kit.feature("matrices")
def distant_proteins(draw):
    path = fasta("s", family(draw, AMINO, 7, 110, 0.45))
    names = ("BLOSUM45", "BLOSUM62", "PAM70", "PAM250")
    return [align("/data/matrices/" + name, "-do_global", "-read_fasta", path) for name in names]


@kit.feature("matrices")
def printed_scores(draw):
    letters, path = "".join(draw.shuffled(AMINO)[:6]), fasta("s", family(draw, AMINO, 2, 30))
    return kit.run(["poa", "-printmatrix", letters, "-read_fasta", path, "/data/matrices/BLOSUM62"]).split()

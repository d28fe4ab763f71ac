"""ELPH samples its motif at random, so what follows from the motif is only tested for being sound."""

import kit

LENGTH = 30000


def stretch(draw):
    """Writes a stretch of the sample genome, and returns the known genes in it."""
    bases = "".join(kit.read(kit.WORKSPACE + "/sample-run/tpall.fna").splitlines()[1:])
    start = draw.integer(300000, 1000000)
    kit.write("genome.fna", ">stretch\n%s\n" % bases[start : start + LENGTH])
    lines = [line.split() for line in kit.read(kit.WORKSPACE + "/sample-run/tpall.nh").splitlines()]
    genes = [(int(words[1]) - start, int(words[2]) - start) for words in lines if words]
    return [gene for gene in genes if min(gene) > 50 and max(gene) < LENGTH - 50]


def pipeline(name, *arguments):
    kit.run([kit.WORKSPACE + "/scripts/g3-%s.csh" % name, "genome.fna", *arguments, "run"])


def predictions(path):
    return [line.split()[1:] for line in kit.read(path).splitlines() if not line.startswith(">")]


def long_genes(path):
    """Their ends and scores. Short calls can lie at the threshold."""
    genes = [(stop, float(score)) for start, stop, _, score in predictions(path) if abs(int(stop) - int(start)) > 900]
    assert genes, "no long gene"
    return genes


def sequences(path):
    return kit.digest(["".join(record.splitlines()[1:]) for record in kit.read(path).split(">")[1:]])


def motif_is_used(stops):
    width, *rows = [line.split() for line in kit.read("run.motif").splitlines() if line.strip()]
    totals = {sum(int(row[column]) for row in rows) for column in range(1, 7)}
    assert width == ["6"] and len(rows) == 4 and min(totals) > 0, "no motif"
    assert 2 * len(set(stops) & {gene[1] for gene in predictions("run.predict")}) > len(stops), "genes were missed"


@kit.feature("scratch")
def from_scratch(draw):
    stretch(draw)
    pipeline("from-scratch")
    return sequences("run.train"), long_genes("run.predict")


@kit.feature("known")
def from_training(draw):
    genes = stretch(draw)
    pipeline("from-training", kit.write("known", "".join("g%d %d %d\n" % (i, *gene) for i, gene in enumerate(genes))))
    motif_is_used([str(stop) for _, stop in genes])
    return len(genes), sequences("run.train"), sequences("run.upstream")


@kit.feature("iterated")
def two_rounds(draw):
    stretch(draw)
    pipeline("iterated")
    first = long_genes("run.run1.predict")
    motif_is_used([stop for stop, _ in first])
    return first

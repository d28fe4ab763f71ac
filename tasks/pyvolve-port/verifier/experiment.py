"""The kit seeds both generators. Pyvolve uses only draws that no release of Python or NumPy has changed."""

import kit
import pyvolve

AMINO = "ACDEFGHIKLMNPQRSTVWY"


def newick(draw, leaves):
    parts = ["t%d" % i for i in range(leaves)]
    while len(parts) > 1:
        parts = draw.shuffled(parts)
        parts[:2] = ["(%s:%.3f,%s:%.3f)" % (parts[0], draw.uniform(0.1, 0.6), parts[1], draw.uniform(0.1, 0.6))]
    return parts[0] + ";"


def frequencies(draw, count):
    weights = [draw.uniform(0.5, 1.5) for _ in range(count)]
    return [weight / sum(weights) for weight in weights]


def evolver(tree, partitions):
    return pyvolve.Evolver(tree=pyvolve.read_tree(tree=tree), partitions=partitions)


def simulate(tree, partitions, **options):
    run = evolver(tree, partitions)
    run(seqfile=None, ratefile=None, infofile=None, **options)
    return [run.get_sequences()["t0"][:24], kit.digest(run.get_sequences(anc=True))]


def under(draw, model, size):
    return simulate(newick(draw, 3), pyvolve.Partition(models=model, size=size))


@kit.feature("evolve")
def general_time_reversible(draw):
    rates = dict((pair, draw.uniform(0.3, 3)) for pair in ("AC", "AG", "AT", "CG", "CT", "GT"))
    model = pyvolve.Model("nucleotide", {"mu": rates, "state_freqs": frequencies(draw, 4)})
    return kit.sketch(model.matrix), simulate(newick(draw, 6), pyvolve.Partition(models=model, size=40))


@kit.feature("evolve")
def gamma_rates(draw):
    model = pyvolve.Model("WAG", alpha=draw.uniform(0.6, 2), num_categories=3)
    return model.rate_factors, model.rate_probs, under(draw, model, 40)


@kit.feature("evolve")
def partitions_and_given_root(draw):
    first = pyvolve.Partition(models=pyvolve.Model("LG"), root_sequence=draw.text(20, AMINO))
    second = pyvolve.Partition(models=pyvolve.Model("JTT"), size=20)
    return simulate(newick(draw, 4), [first, second], scale_tree=draw.uniform(0.5, 2))


@kit.feature("evolve")
def branch_models(draw):
    models = [pyvolve.Model("nucleotide", {"kappa": draw.uniform(1, 9)}, name=name) for name in ("root", "m1")]
    tree = "((t0:0.5,t1:0.4):0.3_m1_,(t2:0.2,t3:0.6):0.4);"
    return simulate(tree, pyvolve.Partition(models=models, size=40, root_model_name="root"))


@kit.feature("codons")
def selection(draw):
    plain = pyvolve.Model("GY", {"omega": draw.uniform(0.2, 2), "kappa": draw.uniform(1, 5)})
    mixed = pyvolve.Model("MG", {"omega": [draw.uniform(0.1, 0.5), draw.uniform(1, 3)]}, rate_probs=[0.75, 0.25])
    return [[kit.sketch(model.matrix), under(draw, model, 20)] for model in (plain, mixed)]


@kit.feature("codons")
def empirical_codons(draw):
    return under(draw, pyvolve.Model("ECMrest"), 20)


@kit.feature("codons")
def mutation_selection(draw):
    model = pyvolve.Model("MutSel", {"state_freqs": frequencies(draw, 61)})
    return kit.sketch(model.matrix), under(draw, model, 20)


@kit.feature("codons")
def custom_states(draw):
    import numpy

    rates = numpy.array(draw.uniforms(3, 3)) + 0.2
    rates = rates + rates.T
    rates -= numpy.diag(rates.sum(axis=1))
    return under(draw, pyvolve.Model("custom", {"matrix": rates, "code": ["0", "1", "2"]}), 30)


def records(path):
    return sorted("".join(entry.split()) for entry in kit.read(path).split(">")[1:])


@kit.feature("files")
def fasta_and_rates(draw):
    model = pyvolve.Model("nucleotide", rate_factors=[0.4, draw.uniform(1, 3)], rate_probs=[0.5, 0.5])
    evolver(newick(draw, 4), pyvolve.Partition(models=model, size=70))(write_anc=True)
    return kit.digest(records("simulated_alignment.fasta")), kit.digest(kit.read("site_rates.txt").split())


@kit.feature("files")
def phylip(draw):
    partition = pyvolve.Partition(models=pyvolve.Model("DAYHOFF"), size=30)
    evolver(newick(draw, 4), partition)(seqfile="out.phy", seqfmt="phylip")
    return sorted("".join(line.split()) for line in kit.read("out.phy").splitlines() if line.strip())


@kit.feature("files")
def counted_frequencies(draw):
    evolver(newick(draw, 4), pyvolve.Partition(models=pyvolve.Model("WAG"), size=50))(seqfile="out.fa")
    whole = pyvolve.ReadFrequencies("amino_acid", file="out.fa")
    some = pyvolve.ReadFrequencies("amino_acid", file="out.fa", columns=sorted(draw.shuffled(range(1, 50))[:9]))
    return whole.compute_frequencies(), some.compute_frequencies(), kit.sketch(whole.compute_frequencies(type="codon"))


@kit.feature("files")
def given_frequencies(draw):
    given = dict(zip(draw.shuffled(AMINO), frequencies(draw, 5)))
    return kit.sketch(pyvolve.CustomFrequencies("amino_acid", freq_dict=given).compute_frequencies(type="codon"))


@kit.feature("evolve")
def other_empirical_models(draw):
    return [kit.sketch(pyvolve.Model(name).matrix) for name in ("AB", "mtmam", "mtREV24")]


@kit.feature("evolve")
def named_nodes_and_single_branches(draw):
    models = [pyvolve.Model("nucleotide", {"kappa": draw.integer(1, 9)}, name=name) for name in ("root", "m1")]
    tree = pyvolve.read_tree(file=kit.write("tree", "((t0:0.5,t1:0)anc:0.3#m1,t2:1);\n"), scale_tree=2)
    run = pyvolve.Evolver(tree=tree, partitions=pyvolve.Partition(models=models, size=20, root_model_name="root"))
    run(seqfile=None, ratefile=None, infofile=None)
    return run.get_sequences(anc=True)


@kit.feature("codons")
def fitnesses(draw):
    model = pyvolve.Model("MutSel", {"fitness": [0.5 * draw.normal() for _ in range(20)]})
    return kit.sketch(model.extract_state_freqs()), kit.sketch(model.extract_rate_matrix())


@kit.feature("codons")
def neutral_scaling_and_given_codons(draw):
    model = pyvolve.Model("MG", {"beta": 2, "alpha": 1, "nuc_freqs": frequencies(draw, 4)}, neutral_scaling=True)
    return simulate(newick(draw, 3), pyvolve.Partition(models=model, root_sequence=draw.text(18, "ACG")))


@kit.feature("files")
def other_formats(draw):
    found = []
    for name in ("phylip-relaxed", "clustal", "stockholm"):
        partition = pyvolve.Partition(models=pyvolve.Model("nucleotide"), size=30)
        evolver(newick(draw, 3), partition)(seqfile="out", seqfmt=name)
        found.append(pyvolve.ReadFrequencies("nucleotide", file="out", format=name).compute_frequencies())
    return found


@kit.feature("files")
def information_on_rates(draw):
    model = pyvolve.Model("nucleotide", alpha=draw.uniform(0.5, 2), num_categories=3)
    evolver(newick(draw, 3), pyvolve.Partition(models=model, size=9))()
    return [[float(word) for word in line.split()[2:]] for line in kit.read("site_rates_info.txt").splitlines()[1:]]


@kit.feature("files")
def codon_columns(draw):
    kit.write("in.fa", "".join(">t%d\n%s\n" % (i, draw.text(18, "ACG")) for i in range(4)))
    counted = pyvolve.ReadFrequencies("codon", file="in.fa", columns=[1, 3, 6])
    return kit.sketch(counted.compute_frequencies(type="amino_acid")), counted.compute_frequencies(type="nucleotide")


@kit.feature("files")
def saved_frequencies(draw):
    equal = pyvolve.EqualFrequencies("amino_acid", restrict=draw.shuffled(AMINO)[:4])
    equal.compute_frequencies(type="codon", savefile="saved.txt")
    return kit.sketch(kit.read("saved.txt").split())

"""Taxa are always listed by label, since DendroPy keeps many things in dictionaries of objects."""

import copy
import math
import random

import dendropy
import kit
from dendropy import coalescent, continuous, popgenstat, reconcile, seqsim, treecalc, treesim, treesplit, treesum
from dendropy.mathlib import distance, linearalg, probability, statistics
from dendropy.utility import GLOBAL_RNG


class Generator(random.Random):
    """Picks in the same way on every Python."""

    def randint(self, low, high):
        return low + int(self.random() * (high - low + 1))

    def choice(self, items):
        return items[self.randint(0, len(items) - 1)]

    def sample(self, items, count):
        return sorted(items, key=lambda _: self.random())[:count]


def taxa(count):
    return dendropy.TaxonSet(["t%d" % i for i in range(count)])


def clade(node):
    return "".join(sorted(leaf.taxon.label for leaf in node.leaf_nodes()))


def shape(tree):
    edges = sorted((clade(node), node.edge.length) for node in tree.postorder_node_iter() if node.parent_node)
    return [kit.digest([name for name, _ in edges]), kit.sketch([length for _, length in edges])]


def pure_birth(draw, names):
    return treesim.uniform_pure_birth(names, birth_rate=draw.uniform(0.1, 0.3), rng=Generator(draw.seed()))


@kit.feature("simulation")
def birth_and_death(draw):
    tree = treesim.birth_death(1.0, 0.0, birth_rate_sd=0.03, taxon_set=taxa(9), rng=Generator(draw.seed()))
    return shape(tree), tree.length()


@kit.feature("simulation")
def tree_shape(draw):
    tree = pure_birth(draw, taxa(14))
    return shape(tree), tree.pybus_harvey_gamma()


@kit.feature("simulation")
def genes_in_species(draw):
    species = pure_birth(draw, taxa(4))
    for leaf in species.leaf_nodes():
        leaf.num_genes = 3
    genes = treesim.constrained_kingman(species, rng=Generator(draw.seed()), decorate_original_tree=True)[0]
    return shape(genes), coalescent.log_probability_of_coalescent_tree(genes, draw.uniform(1, 4))


@kit.feature("simulation")
def patristic_distances(draw):
    names = taxa(8)
    distance = treecalc.PatristicDistanceMatrix(pure_birth(draw, names))
    return kit.sketch([distance(a, b) for a in names for b in names])


def evolved(draw, count, length):
    tree = pure_birth(draw, taxa(count))
    GLOBAL_RNG.seed(draw.seed())
    return tree, seqsim.generate_hky_characters(length, tree, kappa=draw.uniform(1, 5), base_freqs=[0.3, 0.2, 0.2, 0.3])


def rows(matrix):
    return sorted([taxon.label, matrix[taxon].symbols_as_string()] for taxon in matrix.taxon_set)


@kit.feature("characters")
def formats(draw):
    matrix, found = evolved(draw, 5, 40)[1], []
    for schema in ("nexus", "phylip", "fasta"):
        matrix.write_to_path(schema, schema)
        matrix = dendropy.DnaCharacterMatrix.get_from_path(schema, schema)
        found.append(kit.digest(rows(matrix)))
    return rows(matrix)[0], found


@kit.feature("characters")
def population(draw):
    matrix = evolved(draw, 6, 60)[1]
    names = ("num_segregating_sites", "nucleotide_diversity", "wattersons_theta", "tajimas_d")
    return [getattr(popgenstat, name)(matrix) for name in names]


@kit.feature("characters")
def parsimony(draw):
    tree, matrix = evolved(draw, 7, 50)
    states = matrix.create_taxon_to_state_set_map()
    return treecalc.fitch_down_pass(list(tree.postorder_node_iter()), taxa_to_state_set_map=states)


@kit.feature("characters")
def contrasts(draw):
    names = taxa(6)
    text = "#NEXUS\nbegin data; dimensions ntax=6 nchar=2; format datatype=continuous; matrix\n%s\n;end;\n"
    text %= "\n".join("t%d %.4f %.4f" % (i, draw.normal(), draw.normal()) for i in range(6))
    traits = dendropy.ContinuousCharacterMatrix.get_from_string(text, "nexus", taxon_set=names)
    analysis = continuous.PhylogeneticIndependentConstrasts(tree=pure_birth(draw, names), char_matrix=traits)
    nodes = analysis.contrasts_tree(character_index=1).internal_nodes()
    return sorted([clade(node), node.pic_state_value, abs(node.pic_contrast_standardized)] for node in nodes)


def sample(draw, count):
    """Trees in which two leaves have traded places. An odd count keeps every split off the majority's edge."""
    tree, texts = pure_birth(draw, taxa(9)), []
    for edge in tree.postorder_edge_iter():
        edge.length = draw.integer(1, 400) / 8.0
    for _ in range(count):
        a, b = draw.shuffled(tree.leaf_nodes())[:2]
        a.taxon, b.taxon = b.taxon, a.taxon
        texts.append(tree.as_string("newick"))
        a.taxon, b.taxon = b.taxon, a.taxon
    return "\n".join(texts)


def supports(tree):
    return sorted([clade(node), float(node.label or 0)] for node in tree.internal_nodes() if node.parent_node)


@kit.feature("summaries")
def comparisons(draw):
    trees = dendropy.TreeList.get_from_string(sample(draw, 4), "newick")
    measures = (treecalc.symmetric_difference, treecalc.robinson_foulds_distance, treecalc.euclidean_distance)
    return [[measure(trees[0], other) for measure in measures] for other in list(trees)[1:]]


@kit.feature("summaries")
def editing(draw):
    tree = dendropy.Tree.get_from_string(sample(draw, 1), "newick")
    tree.prune_taxa_with_labels(draw.shuffled(["t1", "t2", "t3", "t4"])[:2])
    pruned = shape(tree)
    tree.reroot_at_node(tree.find_node_with_taxon_label("t0").parent_node)
    return pruned, shape(tree)


@kit.feature("summaries")
def nexml(draw):
    dendropy.TreeList.get_from_string(sample(draw, 2), "newick").write_to_path("trees.xml", "nexml")
    return [shape(tree) for tree in dendropy.TreeList.get_from_path("trees.xml", "nexml")]


@kit.feature("summaries")
def consensus(draw):
    trees = dendropy.TreeList.get_from_string(sample(draw, 9), "newick", as_rooted=True)
    return supports(trees.consensus(min_freq=0.5))


@kit.feature("summaries")
def sumtrees(draw):
    kit.run(["sumtrees.py", "-q", "--rooted", "-b", 2, "-d", 3, "-o", "out.nex", kit.write("trees", sample(draw, 11))])
    return supports(dendropy.Tree.get_from_path("out.nex", "nexus"))


def one_tree(draw):
    return dendropy.Tree.get_from_string(sample(draw, 1), "newick", as_rooted=True)


@kit.feature("trees")
def coalescent_trees(draw):
    tree = treesim.pure_kingman(taxa(7), pop_size=draw.integer(2, 9), rng=Generator(draw.seed()))
    frames = coalescent.extract_coalescent_frames(tree)
    return shape(tree), kit.sketch(sorted(frames.items())), kit.sketch(tree.coalescence_intervals())


@kit.feature("trees")
def population_trees(draw):
    ages = sorted(draw.uniform(1, 9) for _ in range(3))
    tree = dendropy.Tree.get_from_string("(((a:1,b:1):1,c:2):1,d:3);", "newick")
    return shape(treesim.pop_gen_tree(tree=tree, ages=ages, num_genes=2))


@kit.feature("trees")
def traversals(draw):
    tree = one_tree(draw)
    walks = (tree.preorder_node_iter, tree.postorder_node_iter, tree.level_order_node_iter, tree.leaf_iter)
    leaf = tree.find_node_with_taxon_label("t3")
    above = [clade(node) for node in leaf.ancestor_iter(inclusive=False)]
    return [kit.digest([clade(n) for n in walk()]) for walk in walks], above, leaf.level(), leaf.distance_from_root()


@kit.feature("trees")
def by_age(draw):
    tree = pure_birth(draw, taxa(6))
    tree.calc_node_ages()
    ages = [node.age for node in tree.age_order_node_iter(include_leaves=False)]
    return ages[-1], kit.sketch(tree.node_ages())


@kit.feature("trees")
def sorted_nodes(draw):
    def longer(a, b):
        return int(8 * (b.edge.length - a.edge.length))

    return [node.edge.length for node in one_tree(draw).nodes(cmp_fn=longer, filter_fn=lambda node: node.is_leaf())]


@kit.feature("trees")
def ladders_and_copies(draw):
    tree = one_tree(draw)
    copies = [dendropy.Tree(tree), copy.deepcopy(tree)]
    tree.ladderize(ascending=False)
    tree.scale_edges(2)
    tree.retain_taxa_with_labels(["t0", "t2", "t4", "t5", "t8"])
    return [len(n.leaf_nodes()) for n in tree.preorder_node_iter()], [shape(t) for t in [tree] + copies]


@kit.feature("trees")
def midpoints_and_ancestors(draw):
    tree = one_tree(draw)
    common = clade(tree.mrca(taxon_labels=["t1", "t5"]))
    for edge in tree.postorder_edge_iter():
        edge.length = draw.uniform(1, 5)
    tree.reroot_at_midpoint()
    matrix = treecalc.PatristicDistanceMatrix(tree)
    return common, matrix.sum_of_distances(), kit.sketch(sorted(matrix.distances()))


@kit.feature("trees")
def polytomies(draw):
    tree = dendropy.Tree.get_from_string("((a:1,b:2):0,(c:1,d:%d):2,(e:1,f:1):0);" % draw.integer(1, 9), "newick")
    tree.collapse_unweighted_edges()
    collapsed = shape(tree)
    tree.resolve_polytomies()
    return collapsed, len(tree.internal_nodes())


@kit.feature("trees")
def plots(draw):
    tree = one_tree(draw)
    return [kit.digest(tree.as_ascii_plot(plot_metric=m, display_width=50)) for m in ("depth", "level", "length")]


@kit.feature("trees")
def splits(draw):
    tree = one_tree(draw)
    treesplit.encode_splits(tree)
    masks = sorted(tree.split_edges)
    rebuilt = treesplit.tree_from_splits(masks, tree.taxon_set, is_rooted=True)
    names = sorted(clade(node) for node in rebuilt.internal_nodes())
    return masks, treesplit.split_as_string(masks[-2], 9), list(treesplit.split_to_list(masks[-2])), kit.digest(names)


@kit.feature("trees")
def deep_coalescences(draw):
    trees = dendropy.TreeList.get_from_string(sample(draw, 3), "newick", as_rooted=True)
    for tree in trees:
        tree.update_splits()
    parts = trees.taxon_set.partition(membership_func=lambda taxon: int(taxon.label[1]) % 3)
    return (
        [reconcile.reconciliation_discordance(tree, trees[0]) for tree in trees],
        sorted(sorted(subset.labels()) for subset in parts.subsets()),
        reconcile.monophyletic_partition_discordance(trees[0], parts),
    )


@kit.feature("trees")
def genes_embedded(draw):
    species = pure_birth(draw, taxa(3))
    mapping = dendropy.TaxonSetMapping.create_contained_taxon_mapping(species.taxon_set, num_contained=1)
    genes = treesim.contained_coalescent(species, mapping, default_pop_size=5, rng=Generator(draw.seed()))
    holder = reconcile.ContainingTree(species, mapping.domain_taxon_set, mapping, [genes], False)
    return genes.length(), holder.num_deep_coalescences()


def alignment(draw, count=6, length=24, letters="AACGT"):
    text = "".join(">t%d\n%s\n" % (i, draw.text(length, letters)) for i in range(count))
    return dendropy.DnaCharacterMatrix.get_from_string(text, "fasta")


@kit.feature("characters")
def two_populations(draw):
    vectors = list(alignment(draw, 8, 40, "AAAACCGT-N").vectors())
    pair = popgenstat.PopulationPairSummaryStatistics(vectors[:4], vectors[4:])
    spectrum = popgenstat.unfolded_site_frequency_spectrum(vectors)
    return pair.average_number_of_pairwise_differences_net, pair.wakeleys_psi, pair.tajimas_d, sorted(spectrum.items())


@kit.feature("characters")
def joined_and_cut(draw):
    first = alignment(draw, 4, 6)
    second = dendropy.DnaCharacterMatrix.get_from_string(
        alignment(draw, 4, 5).as_string("fasta"), "fasta", taxon_set=first.taxon_set
    )
    joined = dendropy.DnaCharacterMatrix.concatenate([first, second])
    parts = [joined.export_character_subset("locus001"), joined.export_character_indices([0, 2, 7])]
    return [kit.digest(rows(matrix)) for matrix in [joined, copy.deepcopy(joined)] + parts]


@kit.feature("characters")
def ancestral_states(draw):
    tree, matrix = evolved(draw, 5, 8)
    states = matrix.create_taxon_to_state_set_map()
    treecalc.fitch_down_pass(list(tree.postorder_node_iter()), taxa_to_state_set_map=states)
    treecalc.fitch_up_pass(list(tree.preorder_node_iter()))
    return [sorted(found) for found in tree.seed_node.child_nodes()[0].state_sets]


@kit.feature("characters")
def ambiguous_states(draw):
    alphabet = dendropy.DNA_STATE_ALPHABET
    state = alphabet.state_for_symbol(draw.choice("RYMWSKVHDB"))
    return sorted(state.fundamental_symbols), alphabet.match_state(symbols="AG").symbol


NEXUS = """#NEXUS
begin taxa; dimensions ntax=3; taxlabels 'Homo sapiens' Pan_paniscus Gorilla; end;
begin characters; dimensions nchar=8; format datatype=%s gap=- missing=? matchchar=. interleave;
matrix
'Homo sapiens' %s
Pan_paniscus %s
Gorilla ..-?

'Homo sapiens' %s
Pan_paniscus %s
Gorilla ....
;
end;
begin sets; charset first = 1-4; charset third = 3-8\\3; end;
begin trees; translate 1 'Homo sapiens', 2 Pan_paniscus, 3 Gorilla;
tree one = [&R] [&W 1/4] ((1:1.5,2:2.5e-1)[&rate=0.25,range={1,2}]:1,3:4);
tree two = [&R] [&W 3/4] ((1:1,3:2):1,2:%d);
end;
"""


def nexus(draw, kind, letters):
    return NEXUS % tuple([kind] + [draw.text(4, letters) for _ in range(4)] + [draw.integer(1, 9)])


@kit.feature("files")
def data_sets(draw):
    found = []
    for kind, letters in (("dna", "ACGTR"), ("protein", "ACDEFW"), ('standard symbols="012"', "012")):
        data = dendropy.DataSet.get_from_string(nexus(draw, kind, letters), "nexus")
        data = dendropy.DataSet.get_from_string(data.as_string("nexus"), "nexus")
        found.append([kit.digest(rows(data.char_matrices[0])), shape(data.tree_lists[0][1])])
    return found


@kit.feature("files")
def character_sets(draw):
    matrix = dendropy.DnaCharacterMatrix.get_from_string(nexus(draw, "dna", "ACGT"), "nexus")
    return [rows(matrix.export_character_subset(name))[1] for name in ("first", "third")]


@kit.feature("files")
def weights_and_comments(draw):
    text = nexus(draw, "dna", "ACGT")
    trees = dendropy.TreeList.get_from_string(text, "nexus", store_tree_weights=True, extract_comment_metadata=True)
    notes = trees[0].seed_node.child_nodes()[0].annotations
    return (
        [[tree.weight, tree.is_rooted, tree.label] for tree in trees],
        notes.get_value("rate"),
        notes.get_value("range"),
    )


@kit.feature("files")
def streams_of_trees(draw):
    found = []
    for schema, text in (("newick", sample(draw, 3)), ("nexus", nexus(draw, "dna", "ACGT"))):
        for name in (schema, "nexus/newick"):
            with open(kit.write("trees", text)) as stream:
                found.append([tree.length() for tree in dendropy.tree_source_iter(stream, name, tree_offset=1)])
    return found


@kit.feature("files")
def nexml_characters(draw):
    found = []
    for sequences in (True, False):
        alignment(draw, 3, 8).write_to_path("dna.xml", "nexml", markup_as_sequences=sequences)
        found.append(rows(dendropy.DnaCharacterMatrix.get_from_path("dna.xml", "nexml")))
    return found


@kit.feature("files")
def nexml_annotations(draw):
    tree = one_tree(draw)
    tree.label = "first tree"
    tree.annotations.add_new("source", draw.text(6))
    tree.taxon_set[0].annotations.add_new("colour", draw.text(5))
    tree.write_to_path("tree.xml", "nexml")
    tree = dendropy.Tree.get_from_path("tree.xml", "nexml")
    return tree.label, tree.annotations.get_value("source"), tree.taxon_set[0].annotations.get_value("colour")


@kit.feature("files")
def written_text(draw):
    tree, matrix = one_tree(draw), alignment(draw, 3, 90)
    tree.taxon_set[0].label = "it's a name"
    texts = [tree.as_string("newick"), tree.as_string("newick", suppress_edge_lengths=True), tree.as_newick_string()]
    texts += [matrix.as_string("phylip", strict=True), matrix.as_string("fasta")]
    return [kit.digest(text) for text in texts]


@kit.feature("files")
def interleaved_phylip(draw):
    text = "2 8\nfirst     %s\nsecond    %s\n\n%s\n%s\n" % tuple(draw.text(4, "ACGU") for _ in range(4))
    return rows(dendropy.RnaCharacterMatrix.get_from_string(text, "phylip", strict=True, interleaved=True))


def eight_trees(draw):
    """Five trees of one kind, two of another and one of a third."""
    shapes = ["(((a:%d,b:%d):%d,c:1):1,(d:1,e:1):1);"] * 5 + ["(((a:%d,c:%d):%d,b:1):1,(d:1,e:1):1);"] * 2
    shapes.append("(((a:%d,d:%d):%d,b:1):1,(c:1,e:1):1);")
    return "\n".join(text % tuple(draw.integer(1, 40) for _ in range(3)) for text in shapes)


@kit.feature("summaries")
def percentages(draw):
    trees = dendropy.TreeList.get_from_string(eight_trees(draw), "newick", as_rooted=True)
    tree = trees.consensus(support_as_percentages=True, support_label_decimals=0)
    decimals = trees.consensus(support_label_decimals=2)
    return supports(tree), supports(decimals), tree.length(), trees.frequency_of_split(labels=["d", "e"])


@kit.feature("summaries")
def topologies(draw):
    trees, counter = dendropy.TreeList.get_from_string(eight_trees(draw), "newick"), treesum.TopologyCounter()
    for tree in trees:
        counter.count(tree)
    return list(counter.calc_tree_freqs(trees.taxon_set).values()), trees[0].false_positives_and_negatives(trees[7])


@kit.feature("summaries")
def edge_summaries(draw):
    text = "\n".join("((a:%.3f,b:1):1,(c:1,d:1):1);" % draw.uniform(1, 5) for _ in range(50))
    trees, summariser = dendropy.TreeList.get_from_string(text, "newick", as_rooted=True), treesum.TreeSummarizer()
    counts = summariser.count_splits_on_trees(trees, treesplit.SplitDistribution(taxon_set=trees.taxon_set))
    tree = summariser.tree_from_splits(counts)
    summariser.annotate_nodes_and_edges(tree, counts)
    edge = tree.find_node_with_taxon_label("a").edge
    return [getattr(edge, "length_" + name) for name in ("mean", "median", "sd", "hpd95", "quant_5_95", "range")]


@kit.feature("summaries")
def sumtrees_on_a_target(draw):
    text = eight_trees(draw)
    options = ["-q", "--rooted", "-p", "-d", 0, "-e", "median-length", "-t", kit.write("target", text.split()[0])]
    kit.run(["sumtrees.py"] + options + ["-o", "out.nex", kit.write("trees", text)])
    tree = dendropy.Tree.get_from_path("out.nex", "nexus")
    return supports(tree), tree.length()


@kit.feature("mathematics")
def summaries_of_samples(draw):
    found = []
    for size in (41, 50, 90):
        values = draw.normals(size)
        summary = statistics.summarize(values)
        found.append([summary[name] for name in ("median", "var", "hpd95", "quant_5_95")])
    return found, statistics.quantile(values, 0.3), statistics.empirical_cdf(values, 0.2)


@kit.feature("mathematics")
def modes(draw):
    values = [draw.integer(0, 40) for _ in range(8)] + [25] * 9
    return sorted(statistics.mode(values, bin_size=10)), statistics.median(values)


@kit.feature("mathematics")
def exact_tests(draw):
    test = statistics.FishersExactTest([[draw.integer(2, 4), draw.integer(11, 14)], [draw.integer(7, 9), 5]])
    return test.left_tail_p(), test.right_tail_p()


@kit.feature("mathematics")
def combinations(draw):
    count = draw.integer(70, 90)
    return str(probability.binomial_coefficient(count, 31)), math.log(
        probability.hypergeometric_pmf(300, 700, 600, 570)
    )


@kit.feature("mathematics")
def distributions(draw):
    rng, x = Generator(draw.seed()), draw.uniform(1, 4)
    drawn = [probability.binomial_rv(20, 0.3, rng), probability.poisson_rv(3, rng), probability.geometric_rv(0.2, rng)]
    tails = [probability.chisq_pdf(x, freedom) for freedom in (2, 4, 6)]
    return drawn, tails, probability.z_pmf(x), probability.poisson_pmf(3, x)


@kit.feature("mathematics")
def distances(draw):
    first, second = draw.normals(6, 2), draw.normals(7, 2)
    return distance.mahalanobis(first, second), statistics.variance_covariance(first)


@kit.feature("mathematics")
def matrices(draw):
    rows = [[draw.uniform() + 3 * (i == j) for j in range(3)] for i in range(3)]
    matrix = linearalg.new_matrix(rows)
    return matrix.det(), kit.sketch(matrix.inverse()), matrix.solve(linearalg.Vector(draw.normals(3)))


@kit.feature("mathematics")
def vectors(draw):
    first, second = linearalg.Vector(draw.uniforms(3)), linearalg.Vector(draw.uniforms(3))
    return first.polyval(2), first[1:].norm(), first.cross(second) / 2, first.normalize().outer(second)[0]

"""Taxa are always listed by label, since DendroPy keeps many things in dictionaries of objects."""

import random

import dendropy
import kit
from dendropy import coalescent, continuous, popgenstat, seqsim, treecalc, treesim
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

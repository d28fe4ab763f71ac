"""A tour of the toolkit on invented text. Parses are sorted, and printed text is compared line by line."""

import sys

import kit
import nltk

LABELS = "red", "green", "blue"
RULES = """
S -> NP VP
VP -> V NP | VP PP
NP -> 'the' N | NP PP
PP -> 'with' NP
V -> 'saw'
N -> 'cat' | 'dog' | 'hat'
"""


def printed(function, *args, **options):
    """A digest of the lines that a function prints, without their trailing blanks."""
    before = sys.stdout
    with open("printed", "w") as sys.stdout:
        try:
            function(*args, **options)
        finally:
            sys.stdout = before
    return lines(kit.read("printed"))


def lines(text):
    return kit.digest([line.rstrip() for line in text.rstrip().splitlines()])


def words(draw, count):
    return [draw.choice("aaabbcd") + draw.choice("xxyz") for _ in range(count)]


def sentence(draw):
    return ("the %s saw the %s with the %s" % tuple(draw.shuffled(["cat", "dog", "hat"]))).split()


def bracketed(draw):
    return "(S (NP (D %s) (A %s) (N %s)) (VP (V %s) (NP (N %s))) (P %s))" % tuple(draw.text(4) for _ in range(6))


def flat(trees):
    found = sorted(" ".join(tree.pprint().split()) for tree in trees)
    return len(found), kit.digest(found)


def examples(draw, count):
    def features(label):
        return {"f%d" % i: draw.choice("abc" + "abc"[(i + label) % 3] * 2) for i in range(3)}

    return [(features(row % 3), LABELS[row % 3]) for row in range(count)]


def beliefs(draw, classifier, labels=LABELS):
    cases = [case for case, _ in examples(draw, 4)] + [{"f0": "a"}]
    return kit.sketch([[classifier.prob_classify(case).prob(label) for label in labels] for case in cases])


def tagged(draw, count):
    letters = {"N": "aabc", "V": "cdde", "D": "eeaf"}
    return [[("w" + draw.choice(letters[t]), t) for t in "DNV" + draw.text(5, "DNNV")] for _ in range(count)]


@kit.feature("counts")
def frequencies(draw):
    counts = nltk.FreqDist(draw.text(40, "aaabbcdefg"))
    ranked = "".join(counts.keys()), list(counts.values()), "".join(counts), list(counts.items())[:2]
    return ranked, counts.max(), list(counts.hapaxes()), counts.Nr(2), counts.freq("a"), nltk.FreqDist().freq("a")


@kit.feature("counts")
def combined_frequencies(draw):
    one, two = nltk.FreqDist(draw.text(20, "abcd")), nltk.FreqDist(draw.text(20, "cdef"))
    both, copy = one + two, one.copy()
    copy.update({"z": 3, "a": 2})
    copy.inc("b", 4)
    return list(both.values()), both.N(), list(copy.values()), copy.N(), one <= both, both < one


@kit.feature("counts")
def estimates(draw):
    counts = nltk.FreqDist(draw.text(30, "aaaabbbccdef") + "ghijj")
    kinds = nltk.ELEProbDist, nltk.LaplaceProbDist, nltk.WittenBellProbDist, nltk.SimpleGoodTuringProbDist
    found = [kind(counts, 14) for kind in kinds] + [nltk.LidstoneProbDist(counts, 2, 14), nltk.MLEProbDist(counts)]
    found += [nltk.GoodTuringProbDist(counts, 14), nltk.HeldoutProbDist(counts, nltk.FreqDist("aabgz"), 14)]
    return found[0].prob("z"), kit.sketch([[each.prob(letter) for letter in "agz"] for each in found])


@kit.feature("counts")
def conditions(draw):
    counts = nltk.ConditionalFreqDist(nltk.bigrams(draw.text(50, "abcd")))
    estimate = nltk.ConditionalProbDist(counts, nltk.ELEProbDist, 5)
    tables = printed(counts.tabulate), printed(counts["a"].tabulate, 3, cumulative=True)
    return list(counts.conditions()), counts.N(), estimate["b"].prob("c"), tables


@kit.feature("counts")
def given_probabilities(draw):
    weights = {letter: draw.integer(1, 9) for letter in "abc"}
    plain, logs = [nltk.DictionaryProbDist(weights, log=log, normalize=True) for log in (False, True)]
    return plain.prob("a"), logs.prob("b"), plain.max(), nltk.probability.entropy(plain)


@kit.feature("text")
def tokens(draw):
    endings = "ing", "ed", "n't", "'s", "ly,", "ful;", " (cannot)", ' "so"', " $3.50", "--"
    text = " ".join(draw.text(5, "aeiourstlnm") + draw.choice(endings) for _ in range(30)) + "."
    found = [nltk.TreebankWordTokenizer().tokenize(text), nltk.wordpunct_tokenize(text)]
    found += [nltk.regexp_tokenize(text, r"(\w+)(-\w+)*|\$\d+(\.\d+)?"), nltk.WhitespaceTokenizer().span_tokenize(text)]
    found += [nltk.SExprTokenizer().tokenize(bracketed(draw) + " a (b)"), nltk.line_tokenize(text.replace(",", "\n"))]
    return [kit.digest(list(each)) for each in found]


@kit.feature("text")
def sentences(draw):
    from nltk.tokenize.punkt import PunktSentenceTokenizer, PunktWordTokenizer

    text = " ".join("The %s met Dr. Lee at %s today%s" % (draw.text(6), draw.text(7), end) for end in "..?.!...")
    plain, trained = PunktSentenceTokenizer(), PunktSentenceTokenizer(text)
    found = [[len(part) for part in each.tokenize(text)] for each in (plain, trained)]
    return found, list(plain.tokenize("")), kit.digest(list(PunktWordTokenizer().tokenize(text)))


@kit.feature("text")
def stems(draw):
    from nltk.stem.snowball import SnowballStemmer

    endings = "ing", "ed", "ational", "ness", "ies", "ungen", "amente", "ement", "heden", "ande"
    chosen = [draw.text(5, "aeiourstlnm") + ending for ending in endings * 2]
    kinds = [nltk.PorterStemmer(), nltk.LancasterStemmer(), nltk.RegexpStemmer("ing$|s$", min=4)]
    kinds += [SnowballStemmer(name) for name in ("english", "german", "spanish", "french", "dutch", "swedish")]
    return [kit.digest([kind.stem(word.encode().decode()) for word in chosen])[:6] for kind in kinds]


@kit.feature("text")
def ngrams(draw):
    text, util = words(draw, 6), nltk.util
    found = [util.ngrams(text, 3, pad_left=True), util.ibigrams(text), util.ingrams(text, 4, pad_right=True)]
    return kit.digest([list(each) for each in found]), list(util.itrigrams(text[:1])), list(util.ibigrams([]))


@kit.feature("text")
def collocations(draw):
    text = words(draw, 120)
    pairs, triples = nltk.BigramCollocationFinder.from_words(text), nltk.TrigramCollocationFinder.from_words(text)
    pairs.apply_freq_filter(2)
    triples.apply_word_filter(lambda word: word == "ax")
    measures = nltk.BigramAssocMeasures
    found = [pairs.score_ngrams(getattr(measures, name)) for name in ("pmi", "student_t", "dice", "raw_freq")]
    found.append(triples.score_ngrams(nltk.TrigramAssocMeasures.pmi))
    return kit.sketch([score for each in found for _, score in sorted(each)]), list(pairs.nbest(measures.raw_freq, 3))


@kit.feature("text")
def concordance(draw):
    text = nltk.Text(words(draw, 30) + ["key"] + words(draw, 30))
    found = [printed(nltk.ConcordanceIndex(text.tokens).print_concordance, "key", width) for width in (30, 45)]
    return found, list(text[3:6]), text.count("ax"), nltk.text.TokenSearcher(text.tokens).findall("<.*><key><.*>")


@kit.feature("text")
def term_weights(draw):
    texts = [nltk.Text(words(draw, 9) + extra) for extra in (["key"], ["key", "key"], [], [], [])]
    collection = nltk.TextCollection(texts)
    return collection.tf("key", texts[1]), collection.idf("key"), collection.tf_idf("ax", texts[0])


@kit.feature("text")
def segmentations(draw):
    from nltk.metrics.segmentation import ghd, pk, windowdiff

    found = []
    for size in (12, 15, 20, 25):
        one, two = ["".join(draw.shuffled("1" * count + "0" * (size - count))) for count in (size // 5, 5)]
        found += [pk(one, two), ghd(one, two), windowdiff(one, two, 3)]
    return found


@kit.feature("text")
def agreement(draw):
    task = nltk.AnnotationTask([(coder, item, draw.choice("xyz")) for item in "abcdefghij" for coder in "pqr"])
    return task.avg_Ao(), task.kappa(), task.pi(), task.alpha(), task.weighted_kappa()


@kit.feature("text")
def scores(draw):
    one, two = list(draw.text(20, "abc") + "abc"), list(draw.text(20, "abd") + "abd")
    matrix, metrics = nltk.ConfusionMatrix(one, two), nltk.metrics
    found = metrics.accuracy(one, two), metrics.f_measure(set(one), set(two)), metrics.edit_distance(one, two)
    return found, metrics.masi_distance(set(one), set(two)), matrix["a", "b"], lines(matrix.pp(show_percents=True))


@kit.feature("syntax")
def trees(draw):
    tree = nltk.Tree(bracketed(draw))
    shape = tree.height(), tree[1, 1].leaves(), tree.treeposition_spanning_leaves(3, 5), len(tree[1:])
    return shape, lines(tree.pprint(margin=30)), len({tree.freeze(), tree.copy(True).freeze()}), tree != tree.copy()


@kit.feature("syntax")
def transformed_trees(draw):
    tree = nltk.Tree(bracketed(draw))
    tree.collapse_unary(collapsePOS=True)
    tree.chomsky_normal_form(horzMarkov=1, vertMarkov=1)
    binary = flat([tree])
    tree.un_chomsky_normal_form()
    return binary, flat([tree])


@kit.feature("syntax")
def parented_trees(draw):
    tree = nltk.tree.ParentedTree.parse(bracketed(draw))
    first = tree[0]
    tree[:1] = [nltk.tree.ParentedTree("X", ["x"]), nltk.tree.ParentedTree("Y", ["y"])]
    del tree[3:]
    return flat([tree]), first.parent() is None, tree[2][1].treeposition(), tree[1].right_sibling().node


@kit.feature("syntax")
def grammars(draw):
    rules = nltk.Tree(bracketed(draw)).productions() + nltk.Tree(bracketed(draw)).productions()
    grammar = nltk.induce_pcfg(nltk.Nonterminal("S"), rules)
    one, two = nltk.nonterminals("S, NP")
    weights = sorted(rule.prob() for rule in grammar.productions(lhs=two))
    return kit.digest([str(rule) for rule in sorted(set(rules))]), weights, (one / two).symbol(), two < one


@kit.feature("syntax")
def chart_parsers(draw):
    names = "ChartParser TopDownChartParser BottomUpChartParser LeftCornerChartParser EarleyChartParser"
    parsers, text = [getattr(nltk, name)(nltk.parse_cfg(RULES)) for name in names.split()], sentence(draw)
    return [(flat(parser.nbest_parse(text)), parser.chart_parse(text).num_edges()) for parser in parsers]


@kit.feature("syntax")
def printed_chart(draw):
    chart = nltk.BottomUpChartParser(nltk.parse_cfg(RULES)).chart_parse(sentence(draw))
    return kit.digest(sorted(chart.pp_edge(edge).split()[0] for edge in chart.edges())), lines(chart.pp_leaves())


@kit.feature("syntax")
def simple_parsers(draw):
    grammar, text = nltk.parse_cfg(RULES.replace(" | VP PP", "").replace(" | NP PP", "")), sentence(draw)[:5]
    return [flat(kind(grammar).nbest_parse(text)) for kind in (nltk.RecursiveDescentParser, nltk.ShiftReduceParser)]


@kit.feature("syntax")
def probabilistic_parsers(draw):
    a, b = draw.integer(10, 24) / 100.0, draw.integer(26, 40) / 100.0
    rules = "S -> NP VP [1.0]\nVP -> 'saw' NP [%.2f] | VP PP [%.2f]\nPP -> 'with' NP [1.0]\n" % (1 - a, a)
    grammar = nltk.parse_pcfg(rules + "NP -> 'cats' [%.2f] | NP PP [%.2f]" % (1 - b, b))
    kinds, text = (nltk.InsideChartParser, nltk.LongestChartParser, nltk.ViterbiParser), "cats saw cats with cats"
    return [[tree.prob() for tree in kind(grammar).nbest_parse(text.split())] for kind in kinds]


@kit.feature("syntax")
def chunks(draw):
    text = tagged(draw, 1)[0] + tagged(draw, 1)[0]
    one = nltk.RegexpParser("NP: {<D>?<N>+}\nVP: {<V><NP>}").parse(text)
    two, gold = [nltk.RegexpParser(rule).parse(text) for rule in ("NP:\n{<.*>+}\n}<V>+{\n<N>}{<D>", "NP: {<D><N>}")]
    score = nltk.chunk.ChunkScore()
    score.score(gold, two)
    return flat([one, two]), lines(nltk.chunk.tree2conllstr(two)), score.precision(), score.recall()


@kit.feature("syntax")
def categorial_grammar(draw):
    from nltk.ccg import chart, lexicon

    noun = draw.text(5)
    entries = ":- S, NP, N\nwe => NP\nthe => NP/N\n%s => N\nsaw => (S\\NP)/NP" % noun
    parser, text = lexicon.parseLexicon(entries), ["we", "saw", "the", noun]
    found = [chart.CCGChartParser(parser, rules) for rules in (chart.ApplicationRuleSet, chart.DefaultRuleSet)]
    found = [list(each.nbest_parse(text)) for each in found]
    return [len(each) for each in found], printed(chart.printCCGDerivation, found[0][0])


@kit.feature("meaning")
def unification(draw):
    one = nltk.FeatStruct("[agr=(1)[num=?n], subj=[agr->(1), name='%s'], +fin]" % draw.text(4))
    two = nltk.FeatStruct("[subj=[agr=[num=%d, per=3]], rest=[1, 2]]" % draw.integer(1, 9))
    both = one.unify(two)
    clash = both.unify(nltk.FeatStruct("[-fin]"))
    return both["agr", "num"], both["agr"] is both["subj", "agr"], clash, two.subsumes(both), lines(str(both))


@kit.feature("meaning")
def frozen_features(draw):
    one, two = [nltk.FeatStruct(a=draw.text(3), b=nltk.FeatStruct(c=1)) for _ in range(2)]
    copies = [one.copy(), one.copy(), two]
    for each in copies:
        each.freeze()
    return len(set(copies)), one == copies[0], one != two, one["a"]


@kit.feature("meaning")
def feature_grammar(draw):
    noun = draw.text(5)
    rules = [
        "% start S",
        "S[SEM=<?v(?s)>] -> NP[NUM=?n, SEM=?s] VP[NUM=?n, SEM=?v]",
        "VP[NUM=?n, SEM=<?v(?o)>] -> V[NUM=?n, SEM=?v] NP[SEM=?o]",
        "NP[NUM=sg, SEM=<%s>] -> 'it'" % noun,
        "NP[NUM=pl, SEM=<cats>] -> 'cats'",
        r"V[NUM=sg, SEM=<\y x.see(x,y)>] -> 'sees'",
    ]
    grammar, found = nltk.grammar.parse_fcfg("\n".join(rules)), []
    for kind in (nltk.FeatureChartParser, nltk.FeatureEarleyChartParser):
        for text in ("it sees cats", "cats sees it"):
            found.append([str(tree.node["SEM"].simplify()) for tree in kind(grammar).nbest_parse(text.split())])
    return found


@kit.feature("meaning")
def lambda_calculus(draw):
    parse, name = nltk.LogicParser().parse, draw.text(4)
    reduced = parse(r"(\P Q.exists x.(P(x) & Q(x)))(\y.%s(y))(\y.see(y,z))" % name).simplify()
    same = parse("all x.%s(x)" % name) == parse("all y.%s(y)" % name)
    distinct = len({parse(text) for text in ("man(a)", "man(a)", "-man(a)", "man(a) & run(b)", r"\x.man(x)", "x")})
    return str(reduced), sorted(str(each) for each in reduced.free()), same, distinct, str(parse(r"\x.man(x)").type)


@kit.feature("meaning")
def model_checking(draw):
    likes = {(draw.choice("abc"), draw.choice("abc")) for _ in range(4)} | {("a", "b"), ("c", "c")}
    valuation = nltk.Valuation([("ann", "a"), ("bob", "b"), ("cat", {"b", "c"}), ("like", likes)])
    model, given = nltk.Model(valuation.domain, valuation), nltk.Assignment(valuation.domain)
    formulas = "like(bob,ann)", "all x.exists y.like(x,y)", "exists x.(cat(x) & like(x,ann))", "ann = bob"
    liked = model.satisfiers(nltk.LogicParser().parse("like(ann,x)"), "x", given)
    return [model.evaluate(each, given) for each in formulas], sorted(liked)


@kit.feature("meaning")
def discourse(draw):
    parse = nltk.sem.drt.DrtParser().parse
    box = parse("([x],[%s(x)]) + ([y],[see(x,y)])" % draw.text(4)).simplify()
    return str(box), str(parse("([],[(([x],[%s(x)]) -> ([],[run(x)]))])" % draw.text(4)).fol())


@kit.feature("meaning")
def proofs(draw):
    parse = nltk.LogicParser().parse
    given = [parse("all x.(man(x) -> mortal(x))"), parse("man(%s)" % draw.choice(["ann", "bob"]))]
    kinds = nltk.ResolutionProver, nltk.TableauProver
    return [[bool(kind().prove(parse("mortal(%s)" % who), given)) for who in ("ann", "bob")] for kind in kinds]


@kit.feature("models")
def naive_bayes(draw):
    cases = examples(draw, 30)
    # Some cases lack a feature, as documents lack words.
    cases = [({k: v for k, v in case.items() if k != "f%d" % (i % 7)}, label) for i, (case, label) in enumerate(cases)]
    return beliefs(draw, nltk.NaiveBayesClassifier.train(cases))


@kit.feature("models")
def maximum_entropy(draw):
    cases = [({"f%d" % i: value for i in range(3)}, label) for value in "abc" for label in LABELS] + examples(draw, 12)
    found = [nltk.MaxentClassifier.train(cases, algorithm=name, trace=0, max_iter=3) for name in ("GIS", "IIS")]
    return [beliefs(draw, each) for each in found]


@kit.feature("models")
def decision_tree(draw):
    cases = [({"main": value, "noise": draw.choice("xy")}, label) for value, label in zip("abc" * 6, LABELS * 6)]
    tree = nltk.DecisionTreeClassifier.train(cases)
    return tree.batch_classify([{"main": value, "noise": "x"} for value in draw.text(3, "abc")]), lines(tree.pp())


@kit.feature("models")
def sequential_taggers(draw):
    tagger = nltk.RegexpTagger([(".*q$", "Q")], backoff=nltk.DefaultTagger("X"))
    tagger = nltk.AffixTagger(tagged(draw, 2), affix_length=-1, min_stem_length=1, backoff=tagger)
    for kind in (nltk.UnigramTagger, nltk.BigramTagger, nltk.TrigramTagger):
        tagger = kind(tagged(draw, 5), backoff=tagger)
    found = tagger.tag(["w" + letter for letter in draw.text(20, "abcdefqz")])
    return "".join(tag for _, tag in found), tagger.evaluate(tagged(draw, 5)), tagger.size()


@kit.feature("models")
def hidden_markov_tagger(draw):
    text, trainer = tagged(draw, 12), nltk.HiddenMarkovModelTrainer(list("DNV"), ["w" + each for each in "abcdef"])
    tagger = trainer.train_supervised(text, estimator=nltk.ELEProbDist)
    unlabelled = [(word, None) for word, _ in text[1]]
    best = tagger.tag([word for word, _ in text[1]])
    return [tagger.log_probability(each) for each in (text[0], unlabelled)], len(list(best))


@kit.feature("models")
def language_model(draw):
    model = nltk.NgramModel(3, words(draw, 80), estimator=lambda counts, bins: nltk.LidstoneProbDist(counts, 0.2, 13))
    return model.prob("ax", ["bx", "ax"]), model.entropy(words(draw, 6)), model.perplexity(words(draw, 2))


@kit.feature("models")
def alignments(draw):
    from nltk.align import AlignedSent, IBMModel1

    pairs = [draw.shuffled("abcd")[:2] for _ in range(5)] + [list("ab"), list("cd")]
    model = IBMModel1([AlignedSent(pair, [word.upper() for word in pair]) for pair in pairs])
    one = AlignedSent(list("abc"), list("ABC"), "0-0 1-%d 2-1" % draw.integer(0, 2))
    return model.probabilities["a", "A"], str(one.invert().alignment), one.alignment_error_rate("0-0 1-1")


@kit.feature("models")
def clusters(draw):
    import numpy as np
    from nltk import cluster

    points = [np.array([draw.integer(0, 3) + 9 * (i % 2), draw.integer(1, 4)]) for i in range(10)]
    means = cluster.KMeansClusterer(2, cluster.euclidean_distance, initial_means=points[:2])
    labels = list(means.cluster(points, True))
    tree = cluster.GAAClusterer(3)
    merged = list(tree.cluster([np.array(row) for row in draw.normals(8, 4)], True))
    sizes = sorted(len(group) for group in tree.dendrogram().groups(6))
    return labels, list(means.means()), [merged.index(label) for label in merged], sizes


@kit.feature("corpora")
def plain_text(draw):
    from nltk.corpus.reader import PlaintextCorpusReader

    for name in ("a.txt", "b.txt"):
        kit.write(name, "\n".join(" ".join(words(draw, 5)) + "." for _ in range(25)))
    reader = PlaintextCorpusReader(".", r".*\.txt")
    view = reader.words()
    picked = view[200], list(view[148:152]), view[-2], kit.digest(list(view[20:])), kit.digest(reader.raw("b.txt"))
    return list(reader.fileids()), len(view), picked


@kit.feature("corpora")
def encoded_text(draw):
    from nltk.corpus.reader import PlaintextCorpusReader, WordListCorpusReader

    accent, found = b"\xc3\xa9".decode("utf-8"), []
    text = "\n".join(draw.text(3) + accent + draw.text(2) for _ in range(70))
    for encoding in ("utf-8", "latin-1"):
        kit.write("list", text.encode(encoding))
        view = PlaintextCorpusReader(".", ["list"], encoding=encoding).words()
        found += [len(view), view[45], kit.digest(list(WordListCorpusReader(".", ["list"], encoding=encoding).words()))]
    return found


@kit.feature("corpora")
def tagged_text(draw):
    from nltk.corpus.reader import CategorizedTaggedCorpusReader

    for name in ("news_1", "news_2", "tales_1"):
        kit.write(name, "\n".join(" ".join("/".join(pair) for pair in row) for row in tagged(draw, 3)) + "\n")
    reader = CategorizedTaggedCorpusReader(".", r"\w+_\d", cat_pattern=r"([a-z]+)_.*")
    found = reader.tagged_sents(categories="news")
    return list(reader.categories()), len(found), kit.digest(list(found)), reader.tagged_words()[30]


@kit.feature("corpora")
def treebanks(draw):
    from nltk.corpus.reader import BracketParseCorpusReader, ConllChunkCorpusReader

    kit.write("bank", "\n".join(bracketed(draw) for _ in range(3)) + "\n")
    kit.write("conll", "%s D B-NP\n%s N I-NP\n%s V O\n\n" % tuple(words(draw, 3)) * 2)
    bank, conll = BracketParseCorpusReader(".", ["bank"]), ConllChunkCorpusReader(".", ["conll"], ("NP",))
    return flat(bank.parsed_sents()), bank.tagged_words()[7], flat(conll.chunked_sents())


@kit.feature("corpora")
def lazy_sequences(draw):
    from nltk.util import LazyConcatenation, LazyMap, LazyZip

    numbers = [draw.integer(0, 99) for _ in range(6)]
    doubled, joined = LazyMap(lambda x: 2 * x, numbers), LazyConcatenation([numbers, [], numbers[:2]])
    compared = doubled == [2 * x for x in numbers], doubled != [2 * x for x in numbers], joined == numbers
    return list(doubled[1:4]), list(joined), list(LazyZip(numbers, "ab")), compared


@kit.feature("corpora")
def resources(draw):
    grammar = nltk.data.load("file:" + kit.write("toy.cfg", RULES))
    return flat(nltk.ChartParser(grammar).nbest_parse(sentence(draw))), isinstance(
        nltk.corpus.PlaintextCorpusReader, type
    )

"""A tour of the toolkit on invented text. Scores are returned and rankings are not, since they tie."""

import kit
import nltk

LABELS = "red", "green", "blue"


def examples(draw, count):
    def features(label):
        return {"f%d" % i: draw.choice("abc" + "abc"[(i + label) % 3] * 2) for i in range(3)}

    return [(features(row % 3), LABELS[row % 3]) for row in range(count)]


def beliefs(classifier, cases, labels=LABELS):
    return kit.sketch([[classifier.prob_classify(case).prob(label) for label in labels] for case in cases])


def stems(words):
    return [kit.digest([kind().stem(word) for word in words]) for kind in (nltk.PorterStemmer, nltk.LancasterStemmer)]


@kit.feature("text")
def tokens_and_stems(draw):
    endings = "ing", "ed", "ational", "ness", "ies", "'s", "n't", "ly,", "ful;"
    text = " ".join(draw.text(5, "aeiourstlnm") + draw.choice(endings) for _ in range(40)) + "."
    tokens = nltk.TreebankWordTokenizer().tokenize(text)
    return kit.digest(tokens), kit.digest(nltk.wordpunct_tokenize(text)), stems(tokens)


@kit.feature("text")
def counts_and_collocations(draw):
    tokens = list(draw.text(200, "aaabbcdef"))
    counts, finder = nltk.FreqDist(tokens), nltk.BigramCollocationFinder.from_words(tokens)
    estimates = nltk.ELEProbDist(counts, 10), nltk.WittenBellProbDist(counts, 10)
    scores = [score for _, score in sorted(finder.score_ngrams(nltk.BigramAssocMeasures.pmi))]
    return [[estimate.prob(letter) for letter in "acz"] for estimate in estimates], kit.sketch(scores)


@kit.feature("text")
def naive_bayes(draw):
    return beliefs(nltk.NaiveBayesClassifier.train(examples(draw, 30)), [case for case, _ in examples(draw, 6)])


@kit.feature("text")
def ambiguous_sentence(draw):
    a, b = draw.uniform(0.1, 0.4), draw.uniform(0.1, 0.4)
    rules = [
        "S -> NP VP [1.0]",
        "VP -> 'saw' NP [%.3f] | VP PP [%.3f]" % (1 - round(a, 3), round(a, 3)),
        "NP -> 'cats' [%.3f] | NP PP [%.3f]" % (1 - round(b, 3), round(b, 3)),
        "PP -> 'with' NP [1.0]",
    ]
    parser = nltk.InsideChartParser(nltk.parse_pcfg("\n".join(rules)))
    trees = parser.nbest_parse(["cats", "saw", "cats"] + ["with", "cats"] * 2)
    return sorted(tree.prob() for tree in trees), sorted(tree.height() for tree in trees)


@kit.feature("numerical")
def maximum_entropy(draw):
    classifier = nltk.MaxentClassifier.train(examples(draw, 30), algorithm="GIS", trace=0, max_iter=4)
    return beliefs(classifier, [case for case, _ in examples(draw, 6)])


@kit.feature("numerical")
def hidden_markov_tagger(draw):
    letters = {"N": "aabc", "V": "cdde", "D": "eeaf"}
    sentences = [[(draw.choice(letters[tag]), tag) for tag in "DNV" + draw.text(5, "DNNV")] for _ in range(12)]
    trainer = nltk.HiddenMarkovModelTrainer(list("DNV"), list("abcdef"))
    tagger = trainer.train_supervised(sentences, estimator=nltk.ELEProbDist)
    unlabelled = [(letter, None) for letter in draw.text(7, "abcdef")]
    return tagger.log_probability(sentences[0]), tagger.log_probability(unlabelled), len(tagger.tag(list("abcd")))


@kit.feature("numerical")
def agglomerative_clusters(draw):
    import numpy as np
    from nltk.cluster import GAAClusterer

    labels = GAAClusterer(3).cluster([np.array(row) for row in draw.normals(10, 4)], True)
    return [labels.index(label) for label in labels]


@kit.feature("words")
def guesses_the_last_letter(draw):
    from nltk.corpus import words

    everything = words.words("en")
    chosen = [draw.choice(everything) for _ in range(300)]
    chosen = [str(word) for word in chosen if len(word) > 3 and all(ord(letter) < 128 for letter in word)]
    cases = [({"before": word[-2], "length": len(word)}, word.endswith("s")) for word in chosen]
    classifier = nltk.NaiveBayesClassifier.train(cases[20:])
    return len(everything), stems(chosen), beliefs(classifier, [case for case, _ in cases[:20]], (True, False))

"""Models of invented languages. Feature selection keeps every n-gram, since their ranking has ties."""

import ast
import csv
import os

import kit

LANGUAGES, DOMAINS, LETTERS = ("xa", "xb", "xc"), ("news", "web"), "aeknst"


def language(draw):
    """A function that speaks, with syllables of its own."""
    syllables = [draw.text(2, LETTERS) for _ in range(9)]
    return lambda length: "".join(draw.choice(syllables) for _ in range(length))


def corpus(draw, by_line=False):
    speakers = [language(draw) for _ in LANGUAGES]
    for domain in DOMAINS:
        os.makedirs(os.path.join("corpus", domain))
        for name, speak in zip(LANGUAGES, speakers):
            path = os.path.join("corpus", domain, name)
            documents = [speak(draw.integer(4, 9)) for _ in range(draw.integer(2, 4))]
            if by_line:
                kit.write(path, "\n".join(documents) + "\n")
                continue
            os.mkdir(path)
            for number, document in enumerate(documents):
                kit.write(os.path.join(path, str(number)), document)
    return [speak(3) for speak in speakers]


def features(draw):
    pairs = draw.shuffled(a + b for a in LETTERS for b in LETTERS)[:20]
    return kit.write("features", "".join("%r\n" % text for text in [*LETTERS, *pairs]))


def train(*options):
    names = [word for name in LANGUAGES for word in ("-l", name)] + [word for name in DOMAINS for word in ("-d", name)]
    script = os.path.join(kit.WORKSPACE, "langid/train/train.py")
    kit.run(["python", script, "-m", "trained", "--buckets", 1, *names, *options, "corpus"])


def classify(lines, *options):
    script = os.path.join(kit.WORKSPACE, "langid/langid.py")
    answers = kit.run(["python", script, "-m", "trained/model", "-d", *options], "\n".join(lines) + "\n")
    return [dict(ast.literal_eval(line)) for line in answers.splitlines()]


def weights(name):
    rows = csv.reader(kit.read("trained/" + name).splitlines())
    table = sorted((row[0].split("'")[1], [float(value) for value in row[1:]]) for row in rows if row)
    return kit.digest([key for key, _ in table]), kit.sketch([values for _, values in table])


@kit.feature("given")
def naive_bayes(draw):
    samples = corpus(draw)
    train("-j", 1, "--ld_feats", features(draw))
    return classify(samples, "--line")


@kit.feature("selection")
def information_gain(draw):
    samples = corpus(draw)
    train("-j", 1, "--max_order", 2, "--debug")
    tables = [weights(name) for name in ("DF_all", "IGweights.lang.bin", "IGweights.domain")]
    return tables, classify(samples, "--line", "-n", "-l", "xa,xc")


@kit.feature("lines")
def a_document_on_each_line(draw):
    samples = corpus(draw, by_line=True)
    train("-j", 2, "--line", "--no_domain_ig", "--df_feats", features(draw))
    return classify(samples)

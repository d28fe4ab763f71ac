"""Training is online, since batch training shuffles, and does so differently on Python 2 and 3."""

import os
import re

import kit


def script(name, *arguments):
    return kit.run(["python", os.path.join(kit.WORKSPACE, "scripts", name), "-e", "utf-8", *arguments])


def language(draw):
    """Every word that the language has, as a list of morphs."""
    stems = [draw.text(draw.integer(4, 6), "aeiklmnorstu") for _ in range(12)]
    endings = [draw.text(draw.integer(2, 3), "aeinst") for _ in range(5)]
    words = [[stem] for stem in stems] + [[stem, ending] for stem in stems for ending in endings]
    return draw.shuffled({"".join(word): word for word in words}.values())


def spoken(draw, words):
    return ["".join(draw.choice(words)) for _ in range(110)]


def entries(path):
    return sorted(line for line in kit.read(path).splitlines() if not line.startswith("#"))


def train(words, *options):
    kit.write("corpus", "\n".join(words) + "\n")
    saving = "-s", "model", "-S", "segmentations", "-x", "lexicon", "--logfile", "log"
    script("morfessor", "-m", "online", "-t", "corpus", *saving, *options)
    cost = float(re.search(r"Final cost: (\S+)", kit.read("log")).group(1))
    return cost, len(entries("lexicon")), kit.digest(entries("lexicon")), kit.digest(entries("segmentations"))


@kit.feature("learn")
def recursive_splitting(draw):
    return train(spoken(draw, language(draw)), "-d", "log")


@kit.feature("learn")
def viterbi_training(draw):
    return train(spoken(draw, language(draw)), "-a", "viterbi", "--viterbi-smoothing", 0.5, "-w", draw.uniform(0.5, 1))


@kit.feature("segment")
def new_words(draw):
    words = language(draw)
    trained = train(spoken(draw, words[:50]), "-d", "ones")
    kit.write("new", "".join("".join(word) + "\n" for word in words[50:60]))
    script("morfessor-segment", "-l", "model", "--nbest", 2, "--output-format", r"{logprob}\n", "-o", "best", "new")
    kit.write("gold", "".join("%s %s\n" % ("".join(word), " ".join(word)) for word in words[:40]))
    sampling = "--num-samples", 1, "--sample-size", 40
    scores = script("morfessor-evaluate", *sampling, "--format-string", "{precision_avg} {recall_avg}", "gold", "model")
    return trained, kit.sketch(kit.read("best").split()), [float(score) for score in scores.split()]


@kit.feature("german")
def inflected_words(draw):
    with open("/data/german/words.txt", encoding="utf-8") as file:
        words = file.read().splitlines()
    starts = [draw.integer(0, len(words) - 20) for _ in range(6)]
    chosen = draw.shuffled(word for start in starts for word in words[start : start + 20])
    kit.write("new", "\n".join(chosen[100:]) + "\n")
    trained = train(chosen[:100], "-T", "new", "-o", "split")
    return len(words), trained, kit.digest(kit.read("split").split())

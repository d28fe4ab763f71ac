"""Tiny language models. Square matrices start from an SVD, whose signs may vary, so they are avoided or overwritten."""

import argparse
import io
import os
import re

import kit

FLAGS = [os.environ.get("THEANO_FLAGS"), "cxx=,floatX=float64,optimizer=fast_compile"]
os.environ["THEANO_FLAGS"] = ",".join(flags for flags in FLAGS if flags)
WORDS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]


def description(*layers):
    """Each layer reads the one before."""
    rows = ["layer name=l%d input=l%d type=%s\n" % (i + 1, i, layer) for i, layer in enumerate(layers)]
    return "input type=class name=l0\n" + "".join(rows)


def save(state, *layers):
    """Writes a new model, and returns its arrays by name."""
    import h5py
    import theanolm

    vocabulary = theanolm.Vocabulary.from_word_counts({word: 3 + i for i, word in enumerate(WORDS)})
    architecture = theanolm.Architecture.from_description(io.StringIO(description(*layers)))
    vocabulary.get_state(state)
    theanolm.Network(architecture, vocabulary).get_state(state)
    names = []
    state["layers"].visit(names.append)
    return {name: state["layers"][name] for name in names if isinstance(state["layers"][name], h5py.Dataset)}


def command(module, function, line):
    parser = argparse.ArgumentParser()
    module.add_arguments(parser)
    arguments = parser.parse_args((line + " --log-level warn").split())
    function(arguments)
    return arguments


@kit.feature("build")
def initial_weights(draw):
    import h5py
    import numpy

    found = []
    for output in ("softmax", "hsoftmax"):
        numpy.random.seed(draw.seed())
        with h5py.File(output + ".h5", "w") as state:
            arrays = save(state, "projection size=5", "glu size=7 filter_size=2", output)
            found.append({name: kit.sketch(array[...]) for name, array in arrays.items()})
    return found


@kit.feature("build")
def word_classes(draw):
    import theanolm
    import wordclasses

    lines = [" ".join(draw.choice(WORDS) for _ in range(12)) for _ in range(40)]
    classes = "".join("%s %d\n" % (word, i % 3) for i, word in enumerate(WORDS))
    vocabulary = theanolm.Vocabulary.from_file(io.StringIO(classes), "classes")
    statistics = wordclasses.BigramStatistics([io.StringIO("\n".join(lines))], vocabulary)
    optimizer = wordclasses.NumpyBigramOptimizer(statistics, vocabulary)
    before = optimizer.log_likelihood()
    # Of two moves that tie, either gives this likelihood.
    optimizer.move_to_best_class(draw.choice(WORDS))
    return before, optimizer.log_likelihood()


@kit.feature("decode")
def best_paths(draw):
    import h5py
    from theanolm.commands import decode

    with h5py.File("model.h5", "w") as state:
        arrays = save(state, "projection size=3", "lstm size=4", "softmax")
        for name in sorted(arrays):
            arrays[name][...] = draw.normals(*arrays[name].shape)
    links = [(node, node + 1, word) for node in range(4) for word in draw.shuffled(WORDS)[:2]] + [(4, 5, "!NULL")]
    lines = ["UTTERANCE=spoken", "N=6 L=%d" % len(links)] + ["I=%d t=%d" % (node, node) for node in range(6)]
    for number, link in enumerate(links):
        lines.append("J=%d S=%d E=%d W=%s a=%.5f l=%.5f" % (number, *link, draw.uniform(-9, 0), draw.uniform(-3, 0)))
    kit.write("spoken.slf", "\n".join(lines) + "\n")
    options = " --output full --n-best 4 --nnlm-weight 0.7 --lm-scale 2 --max-tokens-per-node 5"
    command(decode, decode.decode, "model.h5 --lattices spoken.slf --output-file best" + options).output_file.close()
    rows = [line.split() for line in kit.read("best").splitlines()]
    return [[[float(cell) for cell in row[1:4]], " ".join(row[4:])] for row in rows]


@kit.feature("train")
def quotations(draw):
    import theanolm
    from theanolm.commands import train

    sentences = [re.findall("[a-z]+", line.lower()) for line in kit.read("/data/fortunes/literature").splitlines()]
    sentences = draw.shuffled([words[:8] for words in sentences if len(words) > 5])[:27]
    text = [word for words in sentences[:24] for word in words]
    common = sorted(set(text), key=lambda word: (-text.count(word), word))[:20]
    kit.write("words", "\n".join(common) + "\n")
    kit.write("train", "".join(" ".join(words) + "\n" for words in sentences[:24]))
    kit.write("network", description("projection size=5", "tanh size=6", "softmax"))
    line = "model.h5 --training-set train --vocabulary words --architecture network --batch-size 8 --random-seed %d"
    options = " --stopping-criterion epoch-count --max-epochs 3 --learning-rate 0.3 --optimization-method adagrad"
    command(train, train.train, line % draw.seed() + options)
    network = theanolm.Network.from_file("model.h5")
    scorer = theanolm.TextScorer(network)
    lines = [" ".join(word if word in common else "<unk>" for word in words) for words in sentences[21:]]
    return [scorer.score_line(line, network.vocabulary) for line in lines]

"""Values that follow from this release's hashes, tables, trees, schedule and file format.

C++ libraries differ in their random distributions and in how they sort ties. So training starts from given vectors,
samples nothing, and has no two labels of the same count, and rows are read by word.
"""

import fasttext
import files
import kit
import numpy as np
import problem


def loaded(draw, **options):
    return fasttext.load_model(files.model(draw, **options))


def lines(draw, model, count):
    """Known and unknown words, between several kinds of space."""
    words = sorted(set(model.get_words()) - {"</s>"}) + files.words(draw, 6)
    gaps = [" ", " ", "\t", "  ", "\v", "\r"]
    return ["".join(draw.choice(words) + draw.choice(gaps) for _ in range(draw.integer(1, 7))) for _ in range(count)]


def refusal(function, *arguments):
    try:
        function(*arguments)
    except ValueError as error:
        return str(error)


def ranked(pairs):
    return kit.digest([name for _, name in pairs]), kit.sketch([score for score, _ in pairs])


def trained(draw, texts, train=fasttext.train_supervised, **options):
    words = sorted({word for text in texts for word in text.split() if not word.startswith("__label__")}) + ["</s>"]
    rows = [" ".join([word] + ["%.4f" % draw.uniform(-0.5, 0.5) for _ in range(6)]) for word in words]
    kit.write("start.vec", "%d 6\n%s\n" % (len(rows), "\n".join(rows)))
    kit.write("train.txt", "\n".join(texts) + "\n")
    # One thread fills a tenth of the matrix at random. With so few buckets, the given vectors cover all of that.
    options.update(dim=6, bucket=8 * len(words), pretrainedVectors="start.vec", thread=1, verbose=0, minCount=1)
    return train("train.txt", **options)


def labelled(draw, several=False):
    words, texts = files.words(draw, 30), []
    for label, count in enumerate((5, 8, 12, 17, 26)):
        for _ in range(count):
            text = [draw.choice(words[label * 5 : label * 5 + 10]) for _ in range(draw.integer(2, 8))]
            extra = ["__label__extra"] if several and label % 2 else []
            texts.append(" ".join(["__label__%d" % label] + text + extra))
    return draw.shuffled(texts)


def weights(model):
    words, counts = model.get_words(include_freq=True)
    inputs, outputs = model.get_input_matrix(), model.get_output_matrix()
    return {
        "words": kit.digest(sorted(zip(words, counts.tolist()))),
        "word_rows": kit.sketch([inputs[model.get_word_id(word)] for word in sorted(words)]),
        "bucket_rows": kit.sketch(inputs[len(words) :]),
        "outputs": kit.sketch([row for _, row in sorted(zip(model.get_labels(), outputs.tolist()))]),
    }


def predictions(model, texts, **options):
    """By label, since probabilities from the sigmoid's table may tie."""
    found = [sorted(zip(*model.predict(text, **options))) for text in texts]
    return ranked([(float(chance), label) for each in found for label, chance in each])


def test_file(draw, model):
    texts = [" ".join(draw.shuffled(model.labels)[: draw.integer(0, 3)] + [text]) for text in lines(draw, model, 50)]
    return kit.write("test.txt", "\n".join(texts) + "\n")


@kit.feature("read")
def subwords(draw):
    model = loaded(draw, minn=draw.integer(1, 3), maxn=draw.integer(3, 5))
    words = model.get_words() + files.words(draw, 10)
    ids = [[model.get_word_id(word), model.get_subword_id(word)] for word in words]
    pieces = [model.get_subwords(word) for word in words]
    return kit.digest([ids, pieces]), kit.sketch([model[word] for word in words]), model.get_label_id("__label__d")


@kit.feature("read")
def sentences(draw):
    """Classifiers and word models average differently, and classifiers of format 11 have no subwords."""
    found = []
    for options in ({"grams": 3}, {"kind": "skipgram"}, {"version": 11}):
        model = loaded(draw, **options)
        texts = [text + draw.choice(["", "__label__b", "__label__z"]) for text in lines(draw, model, 12)]
        found.append([kit.digest(model.get_line(texts)), kit.sketch([model.get_sentence_vector(t) for t in texts])])
    return found


@kit.feature("read")
def neighbours_and_analogies(draw):
    model = loaded(draw, kind="cbow")
    a, b, c = draw.shuffled(model.get_words())[:3]
    found = [model.get_nearest_neighbors(a), model.get_nearest_neighbors(draw.text(6), k=4)]
    return [ranked(each) for each in found + [model.get_analogies(a, b, c, k=6)]]


@kit.feature("read")
def quantized_and_pruned(draw):
    model = loaded(draw, quantized=True)
    vectors = [model.get_sentence_vector(text) for text in lines(draw, model, 10)]
    rows = [model.get_input_vector(draw.integer(0, 70)) for _ in range(5)]
    return model.is_quantized(), kit.sketch(vectors), kit.sketch(rows), refusal(model.get_input_matrix)


@kit.feature("read")
def replaced_matrices(draw):
    model = loaded(draw)
    model.set_matrices(model.get_input_matrix()[:, :4].copy(), np.array(draw.normals(6, 4)))
    model.save_model("saved.bin")
    kit.write("junk.bin", draw.text(99))
    return model.get_dimension(), kit.digest(kit.read("saved.bin")), refusal(fasttext.load_model, "junk.bin")


@kit.feature("train")
def thresholds_and_start(draw):
    """With no learning, the matrix shows how much of it starts at random."""
    kit.write("train.txt", "\n".join(labelled(draw)).replace("__label__", "@") + "\n")
    options = {"minCount": draw.integer(6, 10), "minCountLabel": draw.integer(6, 15), "bucket": draw.integer(50, 500)}
    model = fasttext.train_supervised("train.txt", label="@", lr=0, dim=5, maxn=3, thread=1, verbose=0, **options)
    words, counts = model.get_words(include_freq=True)
    start = kit.digest(model.get_input_matrix() != 0)
    return kit.digest(sorted(zip(words, counts.tolist()))), model.get_labels(include_freq=True), start


@kit.feature("train")
def softmax_with_word_ngrams(draw):
    return weights(trained(draw, labelled(draw), wordNgrams=3, lr=draw.uniform(0.3, 0.6)))


@kit.feature("train")
def tree_with_subwords(draw):
    return weights(trained(draw, labelled(draw), loss="hs", minn=2, maxn=3, epoch=3, lr=draw.uniform(0.3, 0.6)))


@kit.feature("train")
def one_against_all(draw):
    options = {"loss": "ova", "wordNgrams": 2, "epoch": 2, "lr": 0.3, "lrUpdateRate": draw.integer(150, 400)}
    return weights(trained(draw, labelled(draw, several=True), **options))


@kit.feature("train")
def word_vectors(draw):
    options = {"loss": "softmax", "ws": 1, "t": 1.0, "minn": 2, "maxn": 3, "epoch": 2, "lr": 0.1}
    texts = [text.split(" ", 1)[1] for text in labelled(draw)]
    return [weights(trained(draw, texts, fasttext.train_unsupervised, model=m, **options)) for m in files.KINDS[:2]]


@kit.feature("predict")
def every_loss(draw):
    found = {}
    for loss in files.LOSSES[:1] + files.LOSSES[2:]:
        model = loaded(draw, loss=loss)
        texts = lines(draw, model, 20)
        found[loss] = [
            predictions(model, texts, k=-1),
            predictions(model, texts, k=6, threshold=draw.uniform(0.2, 0.4)),
        ]
    return found


@kit.feature("predict")
def lists_of_lines(draw):
    model = loaded(draw, loss="hs", grams=3)
    labels, chances = model.predict(lines(draw, model, 15) + [""], k=3)
    return kit.digest(labels), kit.sketch(chances), model.predict("", threshold=1.1), refusal(model.predict, "a\nb")


@kit.feature("predict")
def quantized_classifier(draw):
    model = loaded(draw, quantized=True)
    return predictions(model, lines(draw, model, 15), k=2)


@kit.feature("predict")
def word_order(draw):
    """The judge holds these labels to the true ones."""
    model = trained(draw, ["__label__%s %s" % each for each in problem.TRAIN], wordNgrams=2, epoch=25, lr=0.4)
    found = [model.predict(text) for _, text in problem.TEST]
    return {"labels": "".join(labels[0][-1] for labels, _ in found), "chances": kit.sketch([p for _, p in found])}


@kit.feature("test")
def trained_and_saved(draw):
    texts = labelled(draw)
    trained(draw, texts[:45], wordNgrams=2, epoch=3, lr=0.3).save_model("saved.bin")
    model, path = fasttext.load_model("saved.bin"), kit.write("test.txt", "\n".join(texts[45:]) + "\n")
    saved = kit.read("saved.bin")
    return len(saved), kit.digest(saved[:92]), weights(model), model.test(path), model.test(path, k=2)


@kit.feature("test")
def precision_and_recall(draw):
    found = []
    for options in ({}, {"loss": "hs"}, {"quantized": True}):
        model = loaded(draw, **options)
        path = test_file(draw, model)
        found.append([model.test(path), model.test(path, k=3, threshold=draw.uniform(0.1, 0.25))])
    return found


@kit.feature("test")
def by_label(draw):
    model = loaded(draw)
    scores = model.test_label(test_file(draw, model), k=3)
    numbers = [[scores[label][name] for name in ("precision", "recall", "f1score")] for label in model.labels]
    return kit.digest(np.isnan(numbers)), kit.sketch(np.nan_to_num(numbers))


@kit.feature("test")
def operating_points(draw):
    model = loaded(draw)
    meter, levels = model.get_meter(test_file(draw, model)), [draw.uniform(0.15, 0.5) for _ in range(4)]
    return [
        kit.sketch([[meter.precision_at_recall(x, label), meter.recall_at_precision(x, label)] for x in levels])
        for label in (None, draw.choice(model.labels))
    ]

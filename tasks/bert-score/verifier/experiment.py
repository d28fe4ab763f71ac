"""Scores that rest on this release's tuned layers and shipped baselines, besides its way of matching and weighting."""

import contextlib
import io
import os
import re
import sys
from collections import defaultdict

import bert_score
import kit
import problem
import torch
import transformers
from bert_score import utils

NAME = "distilbert-base-uncased"
WORDS = sorted({word for sentence in problem.SENTENCES for word in re.findall(r"\w+|\S", sentence.lower())})


def toy(draw, name):
    """A tiny BERT in a folder of that name, by which the source chooses a layer and a baseline."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *draw.shuffled(WORDS)[3:]]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "max_position_embeddings": 16}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), num_hidden_layers=12, **sizes))
    for key, weights in sorted(model.named_parameters()):
        if "LayerNorm" not in key:
            weights.data = 0.2 * torch.tensor(draw.normals(*weights.shape))
    model.save_pretrained(name)
    kit.write(name + "/vocab.txt", "\n".join(words) + "\n")
    kit.write(name + "/tokenizer_config.json", '{"do_lower_case": true, "model_max_length": 16}')
    return name


def checkpoint():
    """Under its short name, for the same reason."""
    os.symlink("/models/" + NAME, NAME)
    return NAME


def sentences(draw, count):
    return [" ".join(draw.choice(WORDS) for _ in range(draw.integer(1, 18))) for _ in range(count)]


def prose(draw, count):
    return draw.shuffled(problem.SENTENCES)[:count]


def sketches(scores):
    return [kit.sketch(column) for column in scores]


def unversioned(text):
    return re.sub(r"version=.*?\)", "", text)


@kit.feature("toys")
def tuned_layers(draw):
    names = draw.shuffled(sorted(utils.model2layers))[:60]
    languages = draw.shuffled(["en", "zh", "tr", "en-sci", draw.text(3)])
    return kit.digest([[name, utils.model2layers[name]] for name in names]), [utils.lang2model[k] for k in languages]


@kit.feature("toys")
def rescaled_for_each_language(draw):
    toy(draw, "bert-base-multilingual-cased")
    found = []
    for lang in draw.shuffled(["cs", "de", "es", "et", "fi", "fr", "it"])[:3]:
        pairs = sentences(draw, 4), sentences(draw, 4)
        scores, code = bert_score.score(*pairs, lang=lang, rescale_with_baseline=True, return_hash=True)
        found.append([sketches(scores), unversioned(code)])
    return found


@kit.feature("toys")
def every_layer_with_idf(draw):
    options = {"lang": "en", "rescale_with_baseline": True, "all_layers": True, "idf": True, "nthreads": 0}
    scores = bert_score.score(sentences(draw, 7), sentences(draw, 7), toy(draw, "bert-base-uncased"), **options)
    return list(scores[0].shape), sketches(scores)


@kit.feature("toys")
def matching_with_padding(draw):
    """In so few dimensions a token's best match may be negative, and then the padding counts."""

    def side():
        lengths = [draw.integer(2, 5) for _ in range(12)]
        mask = torch.tensor([[int(place < length) for place in range(5)] for length in lengths])
        return torch.tensor(draw.normals(12, 5, 3)), mask, torch.tensor(draw.uniforms(12, 5)) * mask

    return sketches(utils.greedy_cos_idf(*side(), *side()))


@kit.feature("checkpoint")
def rescaled_pairs(draw):
    return bert_score.score(prose(draw, 4), prose(draw, 4), checkpoint(), lang="en", rescale_with_baseline=True)


@kit.feature("checkpoint")
def own_weights_on_an_early_layer(draw):
    weights = defaultdict(lambda: 0.5, {token: draw.uniform(0, 3) for token in range(1000, 2500)})
    options = {"idf": weights, "batch_size": 3, "lang": "en", "rescale_with_baseline": True, "return_hash": True}
    references = [prose(draw, count) for count in (1, 3)]
    scores, code = bert_score.score(prose(draw, 2), references, checkpoint(), draw.integer(1, 3), **options)
    return scores, unversioned(code)


@kit.feature("system")
def system_outputs(draw):
    """The judge holds these to the paper's definition."""
    scorer = bert_score.BERTScorer(model_type="/models/" + NAME, num_layers=5)
    return scorer.score([row[0] for row in problem.SYSTEM], [row[1:] for row in problem.SYSTEM])


@kit.feature("system")
def scorer_with_a_corpus(draw):
    options = {"idf": True, "idf_sents": prose(draw, 9), "nthreads": 0, "lang": "en", "rescale_with_baseline": True}
    scorer = bert_score.BERTScorer(checkpoint(), draw.integer(1, 4), **options)
    return scorer.score(prose(draw, 3), [*prose(draw, 2), "  "]), scorer.baseline_vals, unversioned(repr(scorer))


@kit.feature("system")
def command_line(draw):
    from bert_score_cli.score import main

    for name in ("outputs", "first", "second"):
        kit.write(name, "\n".join(prose(draw, 2)))
    sys.argv[1:] = f"-c outputs -r first second -m {checkpoint()} --lang en --rescale_with_baseline -s".split()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        main()
    parts = re.split(r"(-?\d+\.\d+)", unversioned(printed.getvalue()))
    return "#".join(parts[::2]), [float(number) for number in parts[1::2]]

"""The tokenizers that are written in Python, and the features that are made with them."""

import json

import kit
import transformers

LETTERS = "abcde"
PROSE = (
    "The unbelievably slow ferry left Reykjavik before dawn , and nobody photographed its passengers . Tokenization "
    "isn't hard : researchers pretrained 1,024 transformers on naïve cafés' menus !"
)
KEYS = ("input_ids", "token_type_ids", "attention_mask")


def prose(draw, count):
    return " ".join(draw.choice(PROSE.split()) for _ in range(count))


def gibberish(draw, count):
    return " ".join(draw.text(draw.integer(1, 6), LETTERS) for _ in range(count))


def own_bert(draw):
    pieces = sorted(set(LETTERS) | {draw.text(draw.integer(2, 3), LETTERS) for _ in range(30)})
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *draw.shuffled(pieces + ["##" + p for p in pieces])]
    return transformers.BertTokenizer(kit.write("vocab.txt", "\n".join(words) + "\n"))


def pairs(tokenizer, text, lengths):
    found = [tokenizer.encode_plus(text(), text(), max_length=n, pad_to_max_length=True) for n in lengths]
    return found[0]["input_ids"], kit.digest([[row[key] for key in KEYS] for row in found])


@kit.feature("own")
def word_pieces(draw):
    tokenizer = own_bert(draw)
    long_words = [len(tokenizer.tokenize(draw.text(length, LETTERS))) for length in range(70, 110)]
    tokenizer.add_tokens(["xyz"])
    added = tokenizer.encode(gibberish(draw, 2) + " XYZ. q " + gibberish(draw, 2).upper())
    return long_words, added, tokenizer.decode(added), pairs(tokenizer, lambda: gibberish(draw, 9), (12, 13, 20, 90))


@kit.feature("own")
def moses_and_byte_pairs(draw):
    merges = draw.shuffled([(a, b + end) for a in LETTERS for b in LETTERS for end in ("", "</w>")])[:25]
    words = ["<s>", "</s>", "<pad>", "<unk>", ",</w>", "!</w>", *LETTERS, *[a + "</w>" for a in LETTERS]]
    vocabulary = {word: number for number, word in enumerate(words + [a + b for a, b in merges])}
    kit.write("merges.txt", "".join("%s %s 1\n" % pair for pair in merges))
    tokenizer = transformers.XLMTokenizer(kit.write("vocab.json", json.dumps(vocabulary)), "merges.txt")
    return pairs(tokenizer, lambda: gibberish(draw, 3) + ", " + gibberish(draw, 4) + "!", (14, 15, 70))


def round_trip(draw, tokenizer):
    ids = tokenizer.encode(prose(draw, 14))
    cut = [tokenizer.encode(prose(draw, 12), prose(draw, 12), max_length=length) for length in (14, 15)]
    return ids, tokenizer.decode(ids), cut


@kit.feature("published")
def bert(draw):
    return round_trip(draw, transformers.BertTokenizer("/models/bert/vocab.txt"))


@kit.feature("published")
def gpt2(draw):
    return round_trip(draw, transformers.GPT2Tokenizer("/models/gpt2/vocab.json", "/models/gpt2/merges.txt"))


@kit.feature("published")
def t5(draw):
    tokenizer = transformers.T5Tokenizer("/models/t5/spiece.model")
    # How an unknown piece is decoded is up to SentencePiece, so there is none.
    texts = [prose(draw, 12).replace("ï", "i") for _ in range(2)]
    ids = tokenizer.encode(*texts, max_length=2 * draw.integer(8, 11) + 1)
    return ids, tokenizer.decode(ids)


@kit.feature("benchmarks")
def glue(draw):
    examples = [
        transformers.InputExample(str(i), gibberish(draw, 3 + i), gibberish(draw, 8), draw.choice("01"))
        for i in range(8)
    ]
    rows = transformers.glue_convert_examples_to_features(examples, own_bert(draw), max_length=32, task="mrpc")
    return [row.label for row in rows], kit.digest([[getattr(row, key) for key in KEYS] for row in rows])


@kit.feature("benchmarks")
def squad(draw):
    from transformers.data.metrics import squad_metrics

    examples, answers = [], {}
    for name in "xyz":
        before, answer = gibberish(draw, draw.integer(3, 15)) + " ", gibberish(draw, 3)
        context, gold = before + answer + " " + gibberish(draw, 6), [{"text": answer}]
        examples.append(transformers.SquadExample(name, gibberish(draw, 2), context, answer, len(before), "", gold))
        answers[name] = " ".join(answer.split()[draw.integer(0, 2) :])
    rows = transformers.squad_convert_examples_to_features(examples, own_bert(draw), 40, 12, 8, True)
    scores = squad_metrics.squad_evaluate(examples, answers)
    spans = [[row.start_position, row.end_position] for row in rows]
    return spans, kit.digest([row.input_ids for row in rows]), scores["exact"], scores["f1"]

"""A corpus with planted topics, on which the judge measures perplexity."""

import kit

TOPICS, WORDS = 4, 32


def documents(draw, count):
    """Word counts of documents that each mix two overlapping bands of the vocabulary."""
    rows = []
    for _ in range(count):
        row, bands = [0] * WORDS, [draw.integer(0, TOPICS - 1) for _ in range(2)]
        for _ in range(draw.integer(20, 30)):
            row[(bands[draw.random() < 0.2] * WORDS // TOPICS + draw.integer(0, 9)) % WORDS] += 1
        rows.append(row)
    return rows


TRAIN, NEW = documents(kit.Stream("train"), 60), documents(kit.Stream("new"), 6)

"""Sentences on planted topics. The judge knows which topic each word belongs to."""

import kit

TOPICS, EACH = 4, 8
_draw = kit.Stream("words")
WORDS = [_draw.text(3) + letter for letter in _draw.shuffled("abcdefghijklmnopqrstuvwxyz012345")]


def sentences(draw, count):
    found = []
    for _ in range(count):
        start = EACH * draw.integer(0, TOPICS - 1)
        own = WORDS[start : start + EACH]
        found.append([draw.choice(own if draw.random() < 0.95 else WORDS) for _ in range(draw.integer(1, 16))])
    return found

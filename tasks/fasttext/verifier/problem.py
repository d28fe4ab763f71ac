"""Lines whose label is in the order of their words, so that a bag of single words cannot tell it."""

import kit

_draw = kit.Stream("order")
WORDS = [_draw.text(4) + letter for letter in "abcdefghijklmnop"]


def example(draw):
    label = draw.integer(0, 3)
    pair = WORDS[label // 2 * 2 :][:2]
    words = [draw.choice(WORDS[4:]) for _ in range(4)]
    place = draw.integer(0, 4)
    words[place:place] = pair[::-1] if label % 2 else pair
    return str(label), " ".join(words)


TRAIN, TEST = [example(_draw) for _ in range(200)], [example(_draw) for _ in range(60)]

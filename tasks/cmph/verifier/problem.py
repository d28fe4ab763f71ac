"""Keys, and those of the function that the judge evaluates."""

import kit


def keys(draw, count, longest=40):
    """Distinct, and of many lengths, since the hash takes twelve bytes at a time."""
    return [f"{number:x}-{draw.seed() ** 5:x}"[: draw.integer(5, longest)] for number in range(count)]


def judged_keys():
    """Enough for the file's header to count for little."""
    return keys(kit.Stream("judged"), 3000, longest=11)

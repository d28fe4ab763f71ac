"""The transactions whose snapshots the judge works out by itself."""

import kit

READERS = 4


def word(draw, length):
    return (f"{draw.seed():08x}" * (length // 8 + 1))[:length]


def script(draw, longest):
    """Thirty writes. In the middle of each, one reader lists its old snapshot and takes a new one."""

    def changes(count):
        return [
            ("put" if draw.random() < 0.65 else "delete", f"{draw.integer(0, 255):x}", word(draw, size))
            for size in [draw.integer(1, longest) for _ in range(count)]
        ]

    def end():
        return ("commit" if draw.random() < 0.8 else "abort", "-", "-")

    steps = []
    for _ in range(30):
        steps += [("begin", "-", "-"), *changes(16), ("read", str(draw.integer(0, READERS - 1)), "-")]
        if draw.random() < 0.4:
            steps += [("begin", "-", "-"), *changes(8), end()]
        steps.append(end())
    return steps


def judged_script():
    return script(kit.Stream("judged"), 250)

"""Of the many perfect functions for some keys, which one is built follows from each algorithm's own choices."""

import base64
import os

import kit
from problem import judged_keys, keys

# With fewer keys for those that are slow, or that hold under 256.
SIZES = {"bdz": 700, "bdz_ph": 700, "bmz": 500, "bmz8": 150, "chm": 400, "chd": 900, "chd_ph": 900, "fch": 150}


def build(draw, words, algorithm, *options):
    kit.write("keys", "".join(word + "\n" for word in words))
    kit.run(["cmph", "-g", "-a", algorithm, "-s", draw.seed(), "-m", "function", *options, "keys"])
    stored = kit.read("function")
    return [len(stored), kit.digest(stored)]


def in_buckets(draw, words, *options):
    os.makedirs("buckets", exist_ok=True)
    return build(draw, words, "brz", "-d", "buckets/", *options)


def look_up(words, *options):
    """A key that the function was not built for may collide, which the exit code says."""
    kit.write("asked", "".join(word + "\n" for word in words))
    lines = kit.run(["cmph", "-v", "-m", "function", *options, "asked"], codes=(0, 1)).splitlines()
    return [int(line.split(" -> ")[1]) for line in lines if " -> " in line]


def summary(values):
    return [len(set(values)), max(values), kit.digest(values)]


@kit.feature("build")
def in_memory(draw):
    return {algorithm: build(draw, keys(draw, count), algorithm) for algorithm, count in SIZES.items()}


@kit.feature("build")
def on_disk(draw):
    return in_buckets(draw, keys(draw, 1200))


@kit.feature("tune")
def graph_sizes(draw):
    words = keys(draw, 200)
    ranges = {"bdz": (1.3, 1.8), "bmz": (1.0, 1.5), "bmz8": (1.1, 1.25), "chm": (2.2, 3), "fch": (3, 4)}
    return {name: build(draw, words, name, "-c", "%.2f" % draw.uniform(*ends)) for name, ends in ranges.items()}


@kit.feature("tune")
def rank_tables(draw):
    words = keys(draw, 900)
    return [build(draw, words, "bdz", "-b", draw.integer(*ends)) for ends in ((3, 6), (8, 10))]


@kit.feature("tune")
def buckets_and_load(draw):
    words = keys(draw, 900)
    return [
        build(draw, words, algorithm, "-b", draw.integer(*ends), "-c", "%.2f" % draw.uniform(0.6, 0.95))
        for algorithm in ("chd", "chd_ph")
        for ends in ((1, 3), (5, 6))
    ]


@kit.feature("tune")
def shared_bins(draw):
    return build(draw, keys(draw, 900), "chd_ph", "-t", draw.integer(2, 9), "-c", 0.9)


@kit.feature("tune")
def first_keys_only(draw):
    return build(draw, keys(draw, 500), "bmz", "-k", draw.integer(200, 400))


@kit.feature("tune")
def buckets_on_disk(draw):
    words = keys(draw, 700)
    return [in_buckets(draw, words, "-M", 1, "-b", draw.integer(70, 120), "-c", size) for size in (1.2, 3.5)]


@kit.feature("query")
def members_and_strangers(draw):
    found = {}
    for algorithm, count in SIZES.items():
        words = keys(draw, count)
        build(draw, words, algorithm)
        values = look_up(words + ["?" + word for word in words[:40]])
        found[algorithm] = summary(values[:count]), kit.digest(values[count:])
    return found


@kit.feature("query")
def from_buckets(draw):
    words = keys(draw, 800)
    in_buckets(draw, words)
    return summary(look_up(words))


@kit.feature("query")
def whole_function(draw):
    words = judged_keys()
    build(draw, words, "bdz")
    stored = base64.b64encode(kit.read("function").encode("latin-1"))
    return {"function": stored, "values": kit.digest(look_up(words))}

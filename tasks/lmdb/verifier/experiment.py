"""Where pages split and merge, and which ones are used again, follows from this release's own rules."""

import os
import re
import struct

import kit
from problem import READERS, judged_script, script, word

BRANCH_OR_LEAF, PACKED_KEYS = 0x03, 0x20
COUNTS = r"(?:Tree depth|Branch pages|Leaf pages|Overflow pages|Entries|Free pages|pages used): (\d+)"


def layout(path, size):
    """Each page's header and the places of its nodes. The gaps between those hold whatever was in memory."""
    with open(path, "rb") as file:
        data = file.read()
    pages = []
    for start in range(2 * size, len(data), size):
        number, flags, lower, upper = struct.unpack_from("<Q2xHHH", data, start)
        if number * size == start:
            has_nodes = flags & BRANCH_OR_LEAF and not flags & PACKED_KEYS
            pages.append([number, flags, lower, upper, data[start + 16 : start + lower].hex() if has_nodes else ""])
    return pages


def state(path):
    is_file = os.path.isfile(path)
    report = kit.run(["mdb_stat", "-e", "-a", "-fff", *["-n"] * is_file, path])
    pages = layout(path if is_file else path + "/data.mdb", int(re.search(r"Page size: (\d+)", report)[1]))
    counts = " ".join(re.findall(COUNTS, report))
    return {"counts": counts, "report": kit.digest(re.sub("Map address.*", "", report)), "pages": kit.digest(pages)}


def pairs(draw, count, keys=(4, 30), values=(1, 120)):
    return [(word(draw, draw.integer(*keys)), word(draw, draw.integer(*values))) for _ in range(count)]


def folder(path):
    os.makedirs(path, exist_ok=True)
    return path


def load(path, items, *options):
    kit.run(["mdb_load", "-T", *options, folder(path)], "".join("%s\n%s\n" % pair for pair in items))


def restore(path, name, flags, items):
    """Only a dump's header can give a table flags."""
    header = ["VERSION=3", "format=print", "database=" + name, "type=btree", "mapsize=8388608"]
    lines = header + [flag + "=1" for flag in flags] + ["HEADER=END"] + [" " + text for pair in items for text in pair]
    kit.run(["mdb_load", folder(path)], "\n".join(lines) + "\nDATA=END\n")


def dump(*options):
    return kit.digest(kit.run(["mdb_dump", *options]))


@kit.feature("load")
def random_order(draw):
    load("db", pairs(draw, 700))
    return state("db")


@kit.feature("load")
def long_keys_in_order(draw):
    items = sorted(pairs(draw, 250, keys=(150, 500)))
    load("up", items)
    load("down", items[::-1])
    return state("up"), state("down")


@kit.feature("load")
def large_values_replaced(draw):
    items = pairs(draw, 40, values=(500, 7000))
    load("db", items)
    for _ in range(3):
        load("db", [(key, word(draw, draw.integer(1, 7000))) for key, _ in draw.shuffled(items)[:15]])
    return state("db")


@kit.feature("load")
def named_tables_that_keep_old_values(draw):
    for name in (word(draw, 6), word(draw, 9)):
        load("db", pairs(draw, 280, keys=(2, 3), values=(30, 300)), "-N", "-s", name)
    return state("db")


@kit.feature("copy")
def dumped_and_loaded(draw):
    load("db", pairs(draw, 400))
    kit.run(["mdb_dump", "-f", "dump", "db"])
    kit.run(["mdb_load", "-n", "-f", "dump", "single"])
    return kit.digest(kit.read("dump")), dump("-p", "-n", "single"), state("single")


@kit.feature("copy")
def duplicates_and_reversed_keys(draw):
    def crowded(lengths):
        return [("%x" % int(40 * draw.random() ** 4), word(draw, draw.integer(*lengths))) for _ in range(350)]

    restore("db", "sorted", ["dupsort"], crowded((8, 90)))
    restore("db", "fixed", ["dupsort", "dupfixed"], crowded((48, 48)))
    restore("db", "reversed", ["reversekey"], pairs(draw, 200))
    kit.run(["mdb_copy", "-c", "db", folder("compact")])
    return dump("-a", "db"), dump("-l", "db"), dump("-p", "-s", "fixed", "compact"), state("db"), state("compact")


@kit.feature("copy")
def copied_and_compacted(draw):
    load("db", pairs(draw, 300) + pairs(draw, 20, values=(1000, 9000)))
    kit.run(["mdb_copy", "db", folder("plain")])
    kit.run(["mdb_copy", "-c", "db", folder("compact")])
    return state("plain"), state("compact")


@kit.feature("library")
def transactions(draw):
    """Readers pin old pages, so they decide which ones a writer may use again."""
    kit.run(["gcc", "-DREADERS=%d" % READERS, kit.VERIFIER + "/transactions.c", "-llmdb", "-pthread"])
    found = {}
    for name, steps in (("small", judged_script()), ("large", script(draw, 2600))):
        views = kit.run(["./a.out", folder(name)], "".join("%s %s %s\n" % step for step in steps))
        found[name] = dict(state(name), views=kit.digest([view.split() for view in views.splitlines()]))
    return found

"""Many patches lead from one file to another. Which one comes out follows from this source's way of matching."""

import bz2
import hashlib
import itertools
import struct

import kit


def noise(draw, size):
    return hashlib.shake_128(draw.text(12).encode()).digest(size)


def edited(draw, old, edits):
    """Pieces of all lengths are copied, dropped and added, and stretches are changed here and there."""
    new = bytearray(old)
    for _ in range(edits):
        at, source, kind = draw.integer(0, len(new) - 1), draw.integer(0, len(old) - 1), draw.integer(0, 4)
        if kind < 2:
            new[at:at] = old[source : source + draw.integer(6, 20)]
        elif kind == 2:
            new[at:at] = noise(draw, draw.integer(1, 40))
        elif kind == 3:
            del new[at : at + draw.integer(1, 40)]
        else:
            for place in range(at, min(at + draw.integer(10, 80), len(new))):
                new[place] ^= draw.random() < 0.5
    return bytes(new)


def number(value):
    return struct.pack("<Q", abs(value) | (value < 0) << 63)


def diff(old, new):
    """What the blocks hold. Their compressed bytes are up to the library."""
    kit.run(["bsdiff", kit.write("old", old), kit.write("new", new), "patch"])
    patch = kit.read("patch").encode("latin-1")
    magic, first, second, size = struct.unpack_from("<8sQQQ", patch)
    ends = [32, 32 + first, 32 + first + second, len(patch)]
    blocks = [bz2.decompress(patch[start:end]) for start, end in itertools.pairwise(ends)]
    return [magic, size, [len(block) for block in blocks], kit.digest(blocks)]


def apply(old):
    kit.run(["bspatch", kit.write("old", old), "result", "patch"])
    return kit.read("result").encode("latin-1")


def program(draw, functions):
    """Calls hold distances, so moving a function changes a few bytes all over the file."""
    places, end = {}, 0
    for name, body in functions:
        places[name], end = end, end + sum(len(code) + 5 for code, _ in body)
    image = bytearray(noise(draw, 16))
    for _, body in functions:
        for code, callee in body:
            image += code + b"\xe8" + struct.pack("<i", places.get(callee, 0) - len(image))
    return bytes(image)


@kit.feature("diff")
def edited_noise(draw):
    olds = [noise(draw, size) for size in (3000, 20000, 50000)]
    return [diff(old, edited(draw, old, 200)) for old in olds]


@kit.feature("diff")
def edited_text(draw):
    words = [draw.text(draw.integer(2, 8)) for _ in range(80)]
    old = " ".join(draw.choice(words) for _ in range(3000)).encode()
    return diff(old, edited(draw, old, 150))


@kit.feature("diff")
def extremes(draw):
    some = noise(draw, draw.integer(500, 900))
    return [diff(some, some), diff(b"", some), diff(some, b""), diff(some, noise(draw, 700))]


@kit.feature("patch")
def own_patches(draw):
    found = []
    for size in (2000, 30000):
        old = noise(draw, size)
        new = edited(draw, old, 150)
        found.append([diff(old, new), apply(old) == new, kit.digest(apply(noise(draw, size)))])
    return found


@kit.feature("patch")
def by_hand(draw):
    steps = [(draw.integer(0, 90), draw.integer(0, 30), draw.integer(-60, 60)) for _ in range(40)]
    added, inserted = (sum(step[column] for step in steps) for column in (0, 1))
    control = b"".join(number(value) for step in steps for value in step)
    blocks = [bz2.compress(block) for block in (control, noise(draw, added), noise(draw, inserted))]
    head = b"BSDIFF40" + number(len(blocks[0])) + number(len(blocks[1]))
    body = b"".join(blocks)
    kit.write("patch", head + number(added + inserted) + body)
    result = apply(noise(draw, 4000))
    refusals = []
    for damaged in (b"X" + head[1:] + number(9) + body, head + number(-9) + body, head[:20]):
        kit.write("patch", damaged)
        refusals.append(kit.run("bspatch old result patch 2>/dev/null; echo $?"))
    return len(result), kit.digest(result), refusals


@kit.feature("releases")
def chain(draw):
    def function(name):
        return name, [(noise(draw, draw.integer(3, 24)), draw.integer(0, 99)) for _ in range(draw.integer(3, 15))]

    functions = [function(name) for name in range(100)]
    current, found = program(draw, functions), []
    for release in range(4):
        for _ in range(5):
            functions.insert(draw.integer(0, 90), functions.pop(draw.integer(0, 99)))
        functions.insert(draw.integer(0, 99), function(100 + release))
        following = program(draw, functions)
        found.append([diff(following, current), apply(following) == current, diff(current, following)])
        current = apply(current)
    return found, kit.digest(current)

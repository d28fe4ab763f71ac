"""Families of texts, each a little further from the first."""

import os

import kit


def family(draw, count):
    words = [draw.text(draw.integer(2, 9)) for _ in range(150)]
    text, members = [draw.choice(words) for _ in range(draw.integer(200, 900))], []
    for _ in range(count):
        members.append(" ".join(text).encode())
        for _ in range(draw.integer(5, 40)):
            at = draw.integer(0, len(text) - 1)
            text[at : at + 1] = [draw.choice(words) for _ in range(draw.integer(0, 4))]
    return members


def folder(draw):
    os.makedirs("files/deeper")
    paths = []
    for prefix in ("files/a", "files/b", "files/deeper/c"):
        paths += [kit.write(prefix + str(number), text) for number, text in enumerate(family(draw, 3))]
    return paths


def lines(*options):
    return sorted(line.split() for line in kit.run(["tlsh_unittest"] + list(options)).splitlines())


@kit.feature("hash")
def single_files(draw):
    noise = bytearray(draw.integer(0, 255) for _ in range(draw.integer(2000, 9000)))
    return [lines("-f", kit.write("file", content)) for content in family(draw, 2) + [noise, noise[:256]]]


@kit.feature("hash")
def whole_folder(draw):
    folder(draw)
    kit.write("files/short", draw.text(100))
    kit.write("files/dull", "ab" * 500)
    return lines("-r", "files")


@kit.feature("compare")
def against_one(draw):
    first = folder(draw)[0]
    return [[int(line[-1]) for line in lines("-c", first, "-r", "files", *more)] for more in ([], ["-xlen"])]


@kit.feature("compare")
def all_pairs(draw):
    folder(draw)
    kit.write("list", "".join("\t".join(line) + "\n" for line in lines("-r", "files")))
    return [sorted(int(line[-1]) for line in lines("-xref", "-l", "list", *more)) for more in ([], ["-T", 120])]


@kit.feature("compare")
def digests_alone(draw):
    first, second = (lines("-f", kit.write("file", text))[0][0] for text in family(draw, 2))
    return lines("-c", first, "-d", second)


@kit.feature("module")
def functions(draw):
    import tlsh

    digests = [tlsh.hash(text) for text in family(draw, 4) + family(draw, 1)]
    return digests, [[tlsh.diff(digests[0], other), tlsh.diffxlen(digests[0], other)] for other in digests]


@kit.feature("module")
def in_pieces(draw):
    import tlsh

    first, second = family(draw, 2)
    streamed, loaded, size = tlsh.Tlsh(), tlsh.Tlsh(), draw.integer(3, 300)
    for start in range(0, len(first), size):
        streamed.update(first[start : start + size])
    streamed.final()
    loaded.fromTlshStr(tlsh.hash(second))
    return streamed.hexdigest(), streamed.diff(loaded), loaded.diff(tlsh.hash(first))

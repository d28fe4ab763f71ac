"""Families of files, each a little further from the first."""

import csv
import ctypes
import hashlib
import os
import re

import kit


def noise(draw, size):
    return hashlib.shake_128(draw.text(12).encode()).digest(size)


def family(draw, count):
    content, members = bytearray(noise(draw, draw.integer(8000, 40000))), []
    for _ in range(count):
        members.append(bytes(content))
        for _ in range(draw.integer(2, 6)):
            at = draw.integer(0, len(content))
            content[at : at + draw.integer(0, 300)] = noise(draw, draw.integer(0, 300))
    return members


def folder(draw):
    os.makedirs("files/deeper")
    paths = []
    for prefix in ("files/a", "files/b", "files/deeper/c"):
        paths += [kit.write(prefix + str(number), content) for number, content in enumerate(family(draw, 4))]
    return paths


def scores(*options):
    """Each pair of bare names with its score."""
    rows = csv.reader(kit.run(["ssdeep", "-b", "-c", *options]).splitlines())
    return sorted(" ".join([*sorted(row[:2]), row[2]]) for row in rows if row)


@kit.feature("hash")
def sizes(draw):
    paths = [kit.write(str(size), noise(draw, size)) for size in (0, 30, 700, 9000, draw.integer(10**5, 4 * 10**5))]
    return kit.run(["ssdeep", "-b", *paths]).splitlines()


@kit.feature("hash")
def whole_folder(draw):
    folder(draw)
    return kit.digest(sorted(kit.run(["ssdeep", "-r", "-l", "files"]).splitlines()))


@kit.feature("hash")
def standard_input(draw):
    return kit.run(["ssdeep"], (draw.text(400) + "\n") * 9 + draw.text(3000)).splitlines()


@kit.feature("match")
def with_each_other(draw):
    paths = folder(draw)
    return scores("-d", *paths), scores("-d", "-t", 80, *paths), scores("-d", "-a", *paths[2:6])


@kit.feature("match")
def with_stored_hashes(draw):
    paths = folder(draw)
    kit.write("known", kit.run(["ssdeep", "-b", *paths[::2]]))
    kit.write("new", kit.run(["ssdeep", "-b", *paths[1::2]]))
    return scores("-m", "known", *paths[1::2]), scores("-k", "known", "new")


@kit.feature("match")
def clusters(draw):
    parts = kit.run(["ssdeep", "-b", "-d", "-g", "-t", 70, *folder(draw)]).split("** Cluster")[1:]
    return sorted(sorted(re.findall(r"\b[abc]\d\b", part)) for part in parts)


@kit.feature("library")
def buffers_and_files(draw):
    library, result, hashes = ctypes.CDLL("libfuzzy.so.2"), ctypes.create_string_buffer(148), []
    for content in family(draw, 4):
        hashes.append((library.fuzzy_hash_buf(content, len(content), result), result.value))
    kit.write("file", content[: len(content) // 2])
    hashes.append((library.fuzzy_hash_filename(b"file", result), result.value))
    return hashes, [library.fuzzy_compare(hashes[0][1], other) for _, other in [*hashes, (0, b"no hash")]]


@kit.feature("library")
def streams(draw):
    library, result, found = ctypes.CDLL("libfuzzy.so.2"), ctypes.create_string_buffer(148), []
    library.fuzzy_new.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.fuzzy_new())
    for flags in range(4):
        piece = noise(draw, draw.integer(500, 4000)) + noise(draw, 90) * 20
        library.fuzzy_update(state, piece, ctypes.c_size_t(len(piece)))
        found.append((library.fuzzy_digest(state, result, flags), result.value))
    library.fuzzy_free(state)
    return found

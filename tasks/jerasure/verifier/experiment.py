"""The coded bytes follow from the matrices that this source makes."""

import glob
import hashlib
import os
import shutil

import kit


def noise(draw, size):
    return hashlib.shake_128(draw.text(12).encode()).digest(size)


def page(*command):
    text = kit.run(list(command))
    return len(text), kit.digest(text)


def round_trip(draw, code, k, m, w, packet):
    """The file fills its last stripe, since the encoder would pad it with whatever is in memory."""
    shutil.rmtree("Coding", ignore_errors=True)
    content = noise(draw, 8 * k * w * max(packet, 2) * draw.integer(2, 4))
    kit.run(["encoder", kit.write("data.bin", content), k, m, code, w, packet, 0])
    pieces = sorted(glob.glob("Coding/data_[km]*.bin"))
    coded = kit.digest([kit.read(piece) for piece in pieces])
    for piece in draw.shuffled(pieces)[:m] + ["data.bin"]:
        os.remove(piece)
    kit.run(["decoder", "data.bin"])
    return len(pieces), coded, kit.read("Coding/data_decoded.bin") == content.decode("latin-1")


@kit.feature("examples")
def cauchy(draw):
    sizes = [(draw.integer(4, 8), draw.integer(3, 5), draw.integer(4, 8), draw.seed()) for _ in range(2)]
    return [page(name, *size) for name in ("cauchy_02", "cauchy_03") for size in sizes]


@kit.feature("examples")
def vandermonde(draw):
    pages = [page("reed_sol_01", draw.integer(4, 9), draw.integer(3, 5), w, draw.seed()) for w in (8, 16, 32)]
    return pages, page("reed_sol_02", draw.integer(4, 9), draw.integer(3, 5), 8)


@kit.feature("examples")
def liberation(draw):
    return page("liberation_01", draw.integer(3, 7), draw.choice((7, 11)), draw.seed())


@kit.feature("files")
def any_number_of_losses(draw):
    codes = [("reed_sol_van", 8, 0), ("reed_sol_van", 16, 0), ("cauchy_orig", 5, 8), ("cauchy_good", 7, 16)]
    return [round_trip(draw, code, draw.integer(4, 9), draw.integer(3, 4), w, packet) for code, w, packet in codes]


@kit.feature("files")
def two_losses(draw):
    codes = [("reed_sol_r6_op", 8, 0), ("liberation", 7, 8), ("blaum_roth", 10, 8), ("liber8tion", 8, 16)]
    return [round_trip(draw, code, draw.integer(3, 7), 2, w, packet) for code, w, packet in codes]


@kit.feature("library")
def own_program(draw):
    shutil.copy(os.path.join(kit.VERIFIER, "probe.c"), ".")
    kit.run("cc probe.c -o probe -lJerasure -lgf_complete")
    found = []
    for w in (8, 16, 8):
        k, m = draw.integer(4, 10), draw.integer(3, 4)
        found.append(kit.run(["./probe", k, m, w, *draw.shuffled(range(k + m))[:m]], noise(draw, 1024 * k)))
    return found

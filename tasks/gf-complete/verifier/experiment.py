"""Products follow from each field's default polynomial, and the random regions from the library's own generator."""

import os
import shutil

import kit


def element(draw, w):
    """In hexadecimal, and large, so that products have to be reduced. The tools read 64 bits at most."""
    return format(int("1" + draw.text(min(w, 64) - 1, "01"), 2), "x")


def calculate(draw, w, method="-"):
    operands = [element(draw, w), element(draw, w), f"{w}h", *method.split()]
    return [int(kit.run([program, *operands]), 16) for program in ("gf_mult", "gf_div")]


def irreducible(draw, w, degree):
    terms = [f"{power}:0x{element(draw, w)}" for power in range(degree)]
    return kit.run(["gf_poly", w, "-", *terms, f"{degree}:1"]).split()[-1]


def regions(draw, methods):
    shutil.copy(os.path.join(kit.VERIFIER, "probe.c"), ".")
    kit.run("cc probe.c -o probe -lgf_complete")
    return [kit.run(["./probe", draw.seed(), *method.split(), "-"]).split() for method in methods]


@kit.feature("words")
def default_fields(draw):
    return [[format(value, "x") for value in calculate(draw, w)] for w in (4, 8, 13, 16, 19, 24, 29, 32, 64, 128)]


@kit.feature("words")
def other_methods(draw):
    methods = [
        (13, "-m SHIFT -d MATRIX -"),
        (19, "-m BYTWO_b -"),
        (24, "-m GROUP 4 4 -"),
        (8, "-m LOG -p 0x12b -"),
        (16, "-m COMPOSITE 2 - -"),
        (32, "-m SPLIT 8 8 -"),
    ]
    return [calculate(draw, w, method) for w, method in methods]


@kit.feature("polynomials")
def quadratics(draw):
    return [irreducible(draw, w, 2) for w in (8, 13, 19, 24, 29) for _ in range(8)]


@kit.feature("polynomials")
def cubics(draw):
    return [irreducible(draw, w, 3) for w in (13, 24) for _ in range(8)]


@kit.feature("regions")
def plain_and_simd(draw):
    plain = ["4", "8", "16", "32", "64", "128", "13", "19 -m SHIFT", "8 -m LOG", "16 -m BYTWO_p -r NOSIMD"]
    simd = ["4 -m TABLE -r SIMD", "8 -m SPLIT 8 4 -r SIMD", "16 -m SPLIT 16 4 -r SIMD -r ALTMAP"]
    simd += ["32 -m SPLIT 32 4 -r SIMD -r ALTMAP", "64 -m SPLIT 64 4 -r SIMD", "64 -m CARRY_FREE"]
    return regions(draw, plain + simd)

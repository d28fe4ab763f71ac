"""Results in the order of their discovery. Floating-point runs get polytopes in general position."""

import math
import re
from fractions import Fraction

import kit


def sphere(draw, count, dimension, radius):
    """Rows of a polytope that holds the origin. They can be read as inequalities, or as points."""
    rows = []
    for i in range(count):
        point = draw.normals(dimension)
        if i < 2 * dimension:
            point = [(-1) ** i * (axis == i // 2) + draw.uniform(-0.15, 0.15) for axis in range(dimension)]
        rows.append([1] + [round(radius * value / math.hypot(*point)) for value in point])
    return rows


def text(kind, rows, number="integer", options=""):
    body = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    return f"{kind}-representation\nbegin\n{len(rows)} {len(rows[0])} {number}\n{body}end\n{options}"


def halfspaces(draw, count, dimension):
    return [[draw.integer(9000, 11000), *row[1:]] for row in sphere(draw, count, dimension, 10000)]


def blocks(output):
    """The words between each begin and its end, without the type of number."""
    found = [block.split() for block in re.findall(r"^begin\n(.*?)^end", output, re.DOTALL | re.MULTILINE)]
    assert found, output[-300:]
    return [[word for word in block if not word.isalpha()] for block in found]


def directions(output):
    """The last matrix, with its rows scaled alike."""
    count, width, *numbers = blocks(output)[-1]
    rows = [[float(v) for v in numbers[i : i + int(width)]] for i in range(0, len(numbers), int(width))]
    return int(count), kit.sketch([[value / row[0] for value in row] for row in rows])


@kit.feature("floats")
def vertices(draw):
    shapes = ((14, 3), (16, 4))
    return [directions(kit.run(["cddexec", "--rep"], text("H", halfspaces(draw, *shape)))) for shape in shapes]


@kit.feature("floats")
def facets(draw):
    points = [[1] + [value / 10000 for value in row[1:]] for row in sphere(draw, 15, 3, 10000)]
    return directions(kit.run(["cddexec", "--rep"], text("V", points, "real")))


@kit.feature("floats")
def result_files(draw):
    kit.run(["scdd", kit.write("shape.ine", text("H", halfspaces(draw, 12, 3)))])
    return directions(kit.read("shape.ext")), kit.digest(blocks(kit.read("shape.ead")))


@kit.feature("exact")
def huge_fractions(draw):
    rows = [[Fraction(value, draw.integer(10**9, 2 * 10**9)) for value in row] for row in halfspaces(draw, 12, 4)]
    return kit.digest(blocks(kit.run(["cddexec_gmp", "--rep"], text("H", rows, "rational"))))


@kit.feature("exact")
def degenerate_hull(draw):
    corners = draw.shuffled([[1] + [number >> bit & 1 for bit in range(5)] for number in range(32)])[:17]
    found = blocks(kit.run(["cddexec_gmp", "--repall"], text("V", corners)))
    return len(found), kit.digest(found)


@kit.feature("exact")
def redundant_rows(draw):
    rows = halfspaces(draw, 10, 3)
    rows = draw.shuffled(rows + [[a + b for a, b in zip(rows[i], rows[i + 2])] for i in range(5)])
    kept = blocks(kit.run(["cddexec_gmp", "--redcheck"], text("H", rows)))[-1]
    return kept[0], kit.digest(kept)


@kit.feature("programs")
def optima(draw):
    rows, costs = halfspaces(draw, 25, 5), [0] + [draw.integer(1, 999) for _ in range(5)]
    kit.write("plan.ine", text("H", rows, options="maximize\n" + " ".join(map(str, costs)) + "\n"))
    found = []
    for program in ("scdd", "scdd_gmp"):
        kit.write("plan.lps", "")
        kit.run([program, "plan.ine"])
        found.append(re.search(r"optimal_value *: *(\S+)", kit.read("plan.lps")).group(1))
    return float(found[0]), found[1]


@kit.feature("programs")
def region(draw):
    kit.run(["scdd_gmp", kit.write("region.ine", text("H", halfspaces(draw, 13, 4)))])
    return [kit.digest(blocks(kit.read("region." + ending))) for ending in ("ext", "ead", "icd")]

"""Everything is an integer. Vertices and equations are compared in the order of their discovery."""

import re

import kit

# Weight systems of Calabi-Yau hypersurfaces: the degree, and then the weights.
THREEFOLDS = ("5 1 1 1 1 1", "6 1 1 1 1 2", "8 1 1 2 2 2", "12 1 1 2 2 6", "18 1 1 1 6 9", "7 1 1 1 1 3", "9 1 1 1 3 3")
TWO_PARAMETERS = ("8 1 1 2 2 2", "12 1 1 2 2 6", "18 1 1 1 6 9")


def cloud(draw, dimension, count, reach):
    """Distinct lattice points around a cross-polytope, as the rows of a matrix."""
    points = {tuple(sign * (i == j) for j in range(dimension)) for i in range(dimension) for sign in (1, -1)}
    while len(points) < 2 * dimension + count:
        points.add(tuple(draw.integer(-reach, reach) for _ in range(dimension)))
    return matrix(draw.shuffled(sorted(points)))


def matrix(points):
    return f"{len(points)} {len(points[0])}\n" + "".join(" ".join(map(str, point)) + "\n" for point in points)


def permuted(draw, system):
    degree, *weights = system.split()
    return " ".join([degree, *draw.shuffled(weights)]) + "\n"


def palp(program, options, source, expected):
    """The words of the output, without the times. The programs report most errors with the exit code 0."""
    output = kit.run([program, *options.split()], source)
    assert expected in output, output[-300:]
    words = re.sub(r"\d+(sec|cpu)", "", output).split()
    return len(words), kit.digest(words)


@kit.feature("polytopes")
def hulls(draw):
    shapes = ((3, 20, 2), (3, 12, 3), (4, 9, 1), (4, 6, 2))
    return [palp("poly.x", "-fve", cloud(draw, *shape), "Vertices") for shape in shapes]


@kit.feature("polytopes")
def normal_forms(draw):
    return palp("poly.x", "-fN", "".join(cloud(draw, 3, 6, 2) for _ in range(3)), "Normal form")


@kit.feature("polytopes")
def hodge_numbers(draw):
    return palp("poly.x", "-fgve", "".join(permuted(draw, system) for system in draw.shuffled(THREEFOLDS)), "H:")


@kit.feature("polytopes")
def nef_partitions(draw):
    systems = ("5 1 1 1 1 1", "6 1 1 1 1 2", "3 1 1 1 0 0 0 3 0 0 0 1 1 1")
    source = "".join(permuted(draw, system) for system in systems[:2]) + systems[2] + "\n"
    return palp("nef.x", "-f -p", source, "np=")


@kit.feature("large")
def seven_dimensions(draw):
    """A simplex around the origin, with a few more points."""
    results = []
    for extra in (2, 3, 3):
        points = {tuple(int(i == j) for j in range(7)) for i in range(7)} | {(-1,) * 7}
        while len(points) < 8 + extra:
            points.add(tuple(draw.integer(-1, 1) for _ in range(7)))
        results.append(palp("poly.x", "-fve", matrix(draw.shuffled(sorted(points))), "Vertices"))
    return results


@kit.feature("rings")
def mori_cones(draw):
    return palp("mori.x", "-fgm", "".join(permuted(draw, system) for system in TWO_PARAMETERS), "MORI")


@kit.feature("rings")
def intersection_ring(draw):
    return palp("mori.x", "-fbic", permuted(draw, draw.choice(TWO_PARAMETERS)), "Chern classes")

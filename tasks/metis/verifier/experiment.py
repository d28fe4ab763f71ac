"""Which partition or order comes out follows from every heuristic of this release, and from its random stream."""

import ctypes
import itertools
import re

import kit


def graph(draw):
    """A grid with some diagonals and a few long edges, as each vertex's neighbours and their weights."""
    rows, columns = draw.integer(18, 26), draw.integer(18, 26)
    count = rows * columns
    edges = [(at, at + 1) for at in range(count) if (at + 1) % columns]
    edges += [(at, at + columns) for at in range(count - columns)]
    edges += [(at, at + columns + 1) for at in range(count - columns - 1) if draw.random() < 0.3]
    edges += [(draw.integer(0, 99), draw.integer(200, count - 1)) for _ in range(10)]
    neighbours = [{} for _ in range(count)]
    for first, second in edges:
        neighbours[first][second] = neighbours[second][first] = draw.integer(1, 9)
    return neighbours


def graph_file(draw, constraints=1):
    neighbours = graph(draw)
    lines = [[len(neighbours), sum(map(len, neighbours)) // 2, "011", constraints]]
    for each in neighbours:
        weights = [draw.integer(1, 5) for _ in range(constraints)]
        lines.append(weights + [number for other, weight in each.items() for number in (other + 1, weight)])
    return kit.write("graph", "".join(" ".join(map(str, line)) + "\n" for line in lines))


def mesh_file(draw):
    side, triangles = draw.integer(15, 22), []
    for row, column in itertools.product(range(side - 1), repeat=2):
        a, b = row * side + column + 1, row * side + column + 2
        c, d = a + side, b + side
        triangles += draw.choice(([(a, b, c), (b, d, c)], [(a, b, d), (a, d, c)]))
    return kit.write("mesh", f"{len(triangles)}\n" + "".join("%d %d %d\n" % each for each in triangles))


def written(path):
    numbers = kit.read(path).split()
    return len(numbers), kit.digest(numbers)


def partition(draw, *options, constraints=1):
    parts = draw.integer(3, 8)
    text = kit.run(["gpmetis", *options, graph_file(draw, constraints), parts])
    return re.search(r"Edgecut: (\d+), communication volume: (\d+)", text).groups(), written(f"graph.part.{parts}")


def integers(values):
    values = list(values)
    return (ctypes.c_int32 * len(values))(*values)


def compressed_rows(neighbours):
    starts = itertools.accumulate(map(len, neighbours), initial=0)
    return integers(starts), integers(itertools.chain(*neighbours))


@kit.feature("graphs")
def schemes(draw):
    variants = [
        [],
        ["-ptype=rb"],
        ["-ctype=rm"],
        ["-objtype=vol"],
        ["-contig", "-minconn"],
        ["-ncuts=3", "-ufactor=70"],
    ]
    return [partition(draw, f"-seed={draw.seed()}", *options) for options in variants]


@kit.feature("graphs")
def two_weights(draw):
    return partition(draw, constraints=2)


@kit.feature("meshes")
def orders(draw):
    found = []
    for options in ([], ["-rtype=2sided", "-nseps=2"]):
        kit.run(["ndmetis", f"-seed={draw.seed()}", *options, graph_file(draw)])
        found.append(written("graph.iperm"))
    return found


@kit.feature("meshes")
def elements_and_nodes(draw):
    found = []
    for options in (["-gtype=dual", "-ncommon=2"], ["-gtype=nodal"]):
        kit.run(["mpmetis", *options, mesh_file(draw), 5])
        kit.run(["m2gmetis", *options, "mesh", "graph"])
        found.append([written(path) for path in ("mesh.epart.5", "mesh.npart.5", "graph")])
    return found


@kit.feature("library")
def partitions(draw):
    library, found = ctypes.CDLL("libmetis.so"), []
    for function in (library.METIS_PartGraphKway, library.METIS_PartGraphRecursive):
        neighbours = graph(draw)
        weights = integers(weight for each in neighbours for weight in each.values())
        cut, parts = integers([0]), integers([0] * len(neighbours))
        shape = [integers([len(neighbours)]), integers([1]), *compressed_rows(neighbours)]
        status = function(*shape, None, None, weights, integers([draw.integer(3, 8)]), None, None, None, cut, parts)
        found.append([status, cut[0], kit.digest(list(parts))])
    return found


@kit.feature("library")
def nested_dissection(draw):
    neighbours = graph(draw)
    order, inverse = (integers([0] * len(neighbours)) for _ in range(2))
    rows = compressed_rows(neighbours)
    status = ctypes.CDLL("libmetis.so").METIS_NodeND(integers([len(neighbours)]), *rows, None, None, order, inverse)
    return status, kit.digest([list(order), list(inverse)])

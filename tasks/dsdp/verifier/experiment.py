"""The dual objective at the first iterates, and at the optimum. The iterates between would magnify rounding."""

import re

import kit

ITERATE = re.compile(r"^\d+ +\S+e[-+]\d+ +(\S+e[-+]\d+) ", re.MULTILINE)


def program(draw, sizes, count):
    """Strictly feasible on both sides. A negative size is a diagonal block."""
    cells = [
        (block, i, j)
        for block, size in enumerate(sizes, 1)
        for i in range(1, abs(size) + 1)
        for j in range(i, (size if size > 0 else i) + 1)
    ]
    matrices = [{cell: round(draw.uniform(1, 2), 3) for cell in cells if cell[1] == cell[2]}]
    for _ in range(count - 1):
        matrices.append({cell: round(draw.normal(), 3) for cell in sorted(draw.shuffled(cells)[: len(cells) // 2])})
    traces = [sum(value for (_, i, j), value in matrix.items() if i == j) for matrix in matrices]
    lines = [count, len(sizes), " ".join(map(str, sizes)), " ".join(f"{value:.3f}" for value in traces)]
    for number, matrix in enumerate([{cell: round(draw.normal(), 3) for cell in cells}, *matrices]):
        lines += [f"{number} {block} {i} {j} {value}" for (block, i, j), value in matrix.items() if value]
    return kit.write("problem.dat-s", "".join(f"{line}\n" for line in lines))


def iterates(*command):
    output = kit.run(command)
    found = [float(value) for value in ITERATE.findall(output)]
    assert len(found) > 1, output[-300:]
    return found, output


def graph(draw, size, weighted):
    """Connected, since it holds a path."""
    edges = [(i, j) for i in range(1, size) for j in range(i + 1, size + 1) if j == i + 1 or draw.random() < 0.3]
    rows = [f"{i} {j} {draw.integer(1, 9) if weighted else 1}\n" for i, j in edges]
    return kit.write("graph", f"{size} {len(edges)}\n" + "".join(rows))


@kit.feature("steps")
def first_iterates(draw):
    shapes = (([6, 3], 5), ([5, 4, -3], 9), ([9, -6], 12))
    return [iterates("dsdp5", program(draw, *shape), "-print", 1, "-maxit", 2)[0][:2] for shape in shapes]


@kit.feature("solve")
def optima(draw):
    results = []
    for shape in (([12, 2], 15), ([6, 8, -5], 20), ([20, -10], 8)):
        found, output = iterates("dsdp5", program(draw, *shape), "-print", 1, "-gaptol", 1e-6)
        results.append([found[0], float(re.search(r"DSDP Solution: *(\S+)", output).group(1))])
    return results


@kit.feature("solve")
def saved_solution(draw):
    """The saved y must give the objective, and the saved X must meet the first constraint."""
    problem = program(draw, [7, -4], 6)
    iterates("dsdp5", problem, "-print", 1, "-save", "solution")
    lines = kit.read(problem).splitlines()
    right, first = map(float, lines[3].split()), [line.split() for line in lines[4:] if line.startswith("1 ")]
    y, *entries = [line.split() for line in kit.read("solution").splitlines() if line.strip() and line[0] != "*"]
    x = {tuple(entry[1:4]): float(entry[4]) for entry in entries if entry[0] == "2"}
    objective = sum(b * float(value) for b, value in zip(right, y))
    return objective, sum(float(entry[4]) * x.get(tuple(entry[1:4]), 0) for entry in first)


@kit.feature("graphs")
def maximum_cuts(draw):
    """The examples stop at a gap of 0.1%. The rounded cut rests on the C library's random numbers."""
    runs = [iterates("maxcut", graph(draw, size, True)) for size in (12, 25)]
    return [[found[0], found[-1], "Best integer solution" in output] for found, output in runs]


@kit.feature("graphs")
def lovasz_numbers(draw):
    return [iterates("theta", graph(draw, size, False))[0][-1] for size in (10, 16)]


@kit.feature("solve")
def known_optimum(draw):
    """The least value of y for which y I - diag(d) is positive semidefinite is the largest entry of d."""
    diagonal = [round(draw.uniform(1, 9), 3) for _ in range(6)]
    rows = [f"0 {1 + i // 3} {1 + i % 3} {1 + i % 3} {value}" for i, value in enumerate(diagonal)]
    rows += [f"1 {1 + i // 3} {1 + i % 3} {1 + i % 3} 1.0" for i in range(6)]
    problem = kit.write("largest.dat-s", "\n".join(["1", "2", "3 3", "1.0", *rows, ""]))
    found = iterates("dsdp5", problem, "-print", 1)[0]
    assert abs(abs(found[-1]) - max(diagonal)) < 1e-3, found[-1]
    return found[0], found[-1]

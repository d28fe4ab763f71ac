"""Early iterates, which depend on the starting point, and optimal values. Late iterates would magnify rounding."""

import re

import kit

ITERATE = re.compile(r"Iter: *\d+ Ap: \S+ Pobj: *(\S+) Ad: \S+ Dobj: *(\S+)")


def program(draw, sizes, count):
    """Strictly feasible on both sides. A negative size is a diagonal block."""
    cells = [
        (block, i, j)
        for block, size in enumerate(sizes, 1)
        for i in range(1, abs(size) + 1)
        for j in range(i, (size if size > 0 else i) + 1)
    ]
    matrices = [{cell: 1.0 for cell in cells if cell[1] == cell[2]}]
    for _ in range(count - 1):
        matrices.append({cell: round(draw.normal(), 3) for cell in sorted(draw.shuffled(cells)[: len(cells) // 2])})
    traces = [sum(value for (_, i, j), value in matrix.items() if i == j) for matrix in matrices]
    return sizes, traces, [{cell: round(draw.normal(), 3) for cell in cells}] + matrices


def save(sizes, right, matrices):
    lines = [len(right), len(sizes), " ".join(map(str, sizes)), " ".join(f"{value:.3f}" for value in right)]
    for number, matrix in enumerate(matrices):
        lines += [f"{number} {block} {i} {j} {value}" for (block, i, j), value in matrix.items() if value]
    return kit.write("problem.dat-s", "".join(f"{line}\n" for line in lines))


def solve(*files, codes=(0, 3), **settings):
    kit.write("param.csdp", "".join(f"{name}={value}\n" for name, value in settings.items()))
    return kit.run(["csdp", *files], codes=codes)


def start(output, count=3):
    rows = ITERATE.findall(output)[:count]
    assert len(rows) == count, output[-300:]
    return kit.sketch(rows)


def optimum(output):
    return [float(re.search(side + r" objective value: *(\S+)", output).group(1)) for side in ("Primal", "Dual")]


@kit.feature("steps")
def default_steps(draw):
    shapes = (([6], 5), ([5, 4, -3], 9), ([-12], 4))
    return [start(solve(save(*program(draw, *shape)), "out", codes=(4,), maxiter=4), 4) for shape in shapes]


@kit.feature("steps")
def careful_steps(draw):
    problem = save(*program(draw, [7, -4], 8))
    output = solve(problem, "out", codes=(4,), maxiter=4, minstepfrac=0.6, maxstepfrac=0.7, perturbobj=0)
    return start(output, 4), kit.sketch(kit.read("out").splitlines()[0].split())


@kit.feature("solve")
def optima(draw):
    outputs = [solve(save(*program(draw, *shape))) for shape in (([12], 15), ([6, 8, -5], 20), ([-30], 8))]
    return [[start(output), optimum(output)] for output in outputs]


@kit.feature("solve")
def resumed(draw):
    problem = save(*program(draw, [8, -3], 10))
    solve(problem, "early", codes=(4,), maxiter=2)
    output = solve(problem, "final", "early")
    return start(output, 2), optimum(output)


@kit.feature("solve")
def infeasible(draw):
    """No positive semidefinite matrix has a negative trace."""
    sizes, right, matrices = program(draw, [6, -2], 5)
    right[0] = -draw.uniform(1, 4)
    output = solve(save(sizes, right, matrices), codes=(1,))
    return start(output, 2), "primal infeasible" in output


@kit.feature("graphs")
def lovasz_numbers(draw):
    size = draw.integer(14, 18)
    pairs = [(i, j) for i in range(1, size) for j in range(i + 1, size + 1)]
    edges = sorted(draw.shuffled(pairs)[: len(pairs) * 2 // 5])
    kit.write("graph", f"{size}\n{len(edges)}\n" + "".join(f"{i} {j}\n" for i, j in edges))
    kit.run(["complement", "graph", "opposite"])
    kit.write("param.csdp", "axtol=1e-7\natytol=1e-7\nobjtol=1e-7\n")
    output = kit.run(["theta", "graph"])
    kit.run(["graphtoprob", "opposite", "problem.dat-s"])
    other = solve("problem.dat-s", axtol=1e-7, atytol=1e-7, objtol=1e-7)
    return kit.digest(kit.read("opposite").split()), start(output), optimum(output), start(other), optimum(other)


@kit.feature("graphs")
def random_graphs(draw):
    """The edges are the C library's choice, so only the form of the file is compared."""
    size = draw.integer(10, 40)
    kit.run(["rand_graph", "graph", size, 0.4, draw.seed()])
    nodes, count, *ends = map(int, kit.read("graph").split())
    return nodes, len(ends) == 2 * count > 0, all(1 <= end <= size for end in ends)

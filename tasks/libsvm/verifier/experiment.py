"""The solver stops short of the optimum, so its logs and models show which pairs it chose and when it shrank.

Java's arithmetic is the same everywhere. Folds are left out: this release draws them without a seed.
"""

import re

import kit
import problem

NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:E-?\d+)?")
# Starting Java is most of the cost, so there are few runs, and each solves many problems.
JAVA = "java -XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp /workspace/java/libsvm.jar "


def java(words):
    return kit.run((JAVA + words).split())


def summary(text):
    """The wording, and the numbers in it. Releases of Java differ in how many digits they print."""
    return [kit.digest(NUMBER.sub("#", text).split()), *kit.sketch(NUMBER.findall(text))]


def save(labels, rows, name="examples"):
    lines = (" ".join(f"{i}:{x:.4f}" for i, x in enumerate(row, 1) if x) for row in rows)
    kit.write(name, "".join(f"{label} {line}\n" for label, line in zip(labels, lines)))


def points(draw, count, width=5):
    """Sparse, and with repeats, between which the solver must break ties."""
    rows = [[draw.uniform(-1, 1) * (i < 2 or draw.random() < 0.6) for i in range(width)] for _ in range(count - 6)]
    return draw.shuffled(rows + rows[:6])


def classes(draw, number, rows):
    """Overlapping bands of equal size."""
    names = draw.shuffled(range(-2, 9))[:number]
    order = sorted(range(len(rows)), key=lambda i: rows[i][0] + rows[i][1] ** 2 + draw.uniform(-0.7, 0.7))
    return [names[order.index(i) * number // len(rows)] for i in range(len(rows))]


def surface(draw, count):
    rows = points(draw, count)
    save([round(row[0] * row[1] + abs(row[2]) + draw.normal(0, 0.2), 3) for row in rows], rows)


def fit(options):
    log = java(f"svm_train {options} examples model")
    header, vectors = kit.read("model").split("\nSV\n")
    iterations = [int(count) for count in re.findall(r"#iter = (\d+)", log)]
    return {"iterations": iterations, "log": summary(log), "header": summary(header), "vectors": summary(vectors)}


def predict(words):
    return summary(java(f"svm_predict {words} model predictions")), summary(kit.read("predictions"))


@kit.feature("classify")
def weighted_classes_with_shrinking(draw):
    rows = points(draw, 80)
    labels = classes(draw, 4, rows)
    save(labels, rows)
    return fit(f"-t 1 -d 2 -r {draw.uniform(0.5, 1):.3f} -c {draw.integer(20, 60)} -w{labels[0]} 0.4 -m 0.002")


@kit.feature("classify")
def nu_classes(draw):
    rows = points(draw, 75)
    save(classes(draw, 5, rows), rows)
    return fit(f"-s 1 -n {draw.uniform(0.3, 0.5):.3f} -g {draw.uniform(0.5, 1):.3f}")


@kit.feature("classify")
def precomputed_indefinite_kernel(draw):
    rows = points(draw, 30)
    lines = [
        f"{label} 0:{i} " + " ".join(f"{j}:{min(a[0], b[0]) + abs(a[1] + b[1]):.4f}" for j, b in enumerate(rows, 1))
        for i, (label, a) in enumerate(zip(classes(draw, 3, rows), rows), 1)
    ]
    kit.write("examples", "\n".join(lines) + "\n")
    return fit(f"-t 4 -h 0 -c {draw.uniform(1, 4):.3f}")


@kit.feature("classify")
def dual_optimum(draw):
    save(problem.LABELS, problem.ROWS)
    found = fit(f"-c {problem.COST} -g {problem.GAMMA}")
    header, lines = kit.read("model").split("\nSV\n")
    vectors = {}
    for coefficient, *pairs in map(str.split, lines.splitlines()):
        values = dict(pair.split(":") for pair in pairs)
        vectors[tuple(float(values.get(index, 0)) for index in "123")] = float(coefficient)
    rho = float(re.search(r"rho (\S+)", header)[1])
    return dict(found, rho=rho, coefficients=[vectors.get(row, 0) for row in problem.ROWS])


@kit.feature("regress")
def epsilon_regression(draw):
    surface(draw, 50)
    return fit(f"-s 3 -c {draw.integer(10, 30)} -p {draw.uniform(0.05, 0.2):.3f}")


@kit.feature("regress")
def nu_regression(draw):
    surface(draw, 40)
    return fit(f"-s 4 -t 0 -c {draw.integer(3, 9)} -n {draw.uniform(0.3, 0.6):.3f}")


@kit.feature("regress")
def one_class(draw):
    surface(draw, 70)
    return fit(f"-s 2 -t 3 -r {draw.uniform(-1, 0):.3f} -g 0.9 -n {draw.uniform(0.2, 0.5):.3f} -e 0.0001")


@kit.feature("predict")
def coupled_probabilities(draw):
    """The sigmoids are given, since fitting them takes folds."""
    rows = points(draw, 60)
    save(classes(draw, 4, rows), rows)
    found = fit(f"-c {draw.integer(5, 20)} -e 0.05")
    slopes, shifts = (" ".join(f"{draw.uniform(*ends):.3f}" for _ in range(6)) for ends in ((-4, -1), (-0.5, 0.5)))
    kit.write("model", kit.read("model").replace("nr_sv", f"probA {slopes}\nprobB {shifts}\nnr_sv"))
    return found, predict("-b 1 examples")


@kit.feature("predict")
def heart_scale(draw):
    ranges = "".join(f"{i} {draw.uniform(-2, -1):.3f} {draw.uniform(1, 2):.3f}\n" for i in range(1, 14))
    kit.write("ranges", "x\n-1 1\n" + ranges)
    scaled = java("svm_scale -r ranges /workspace/heart_scale")
    lines = draw.shuffled(scaled.splitlines(True))
    kit.write("examples", "".join(lines[:100]))
    kit.write("new", "".join(lines[100:]))
    return summary(scaled), fit(f"-c {draw.uniform(1, 4):.3f}"), predict("new")

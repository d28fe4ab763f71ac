"""Most runs stop early, at the default tolerance. So the weights and the logs show each solver's own path."""

import re

import kit
import problem

NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


def summary(text):
    """The wording, and the numbers in it."""
    return [kit.digest(NUMBER.sub("#", text).split()), *kit.sketch(NUMBER.findall(text))]


def save(name, labels, rows):
    lines = (" ".join(f"{i}:{x:.4f}" for i, x in enumerate(row, 1) if x) for row in rows)
    return kit.write(name, "".join(f"{label} {line}\n" for label, line in zip(labels, lines)))


def examples(draw, classes, count=40, width=7, name="examples"):
    """Sparse rows whose columns differ in scale, which brings out the preconditioner. No classes means regression."""
    names = draw.shuffled(range(-2, 9))[:classes]
    scales, slopes = [draw.uniform(0.3, 2) for _ in range(width)], draw.normals(classes or 1, width)
    rows = [[draw.uniform(-s, s) * (i < 2 or draw.random() < 0.6) for i, s in enumerate(scales)] for _ in range(count)]
    scores = [[sum(w * x for w, x in zip(slope, row)) + draw.uniform(-1, 1) for slope in slopes] for row in rows]
    labels = [names[each.index(max(each))] if classes else round(each[0], 3) for each in scores]
    labels[:classes] = names
    save(name, labels, rows)
    return names


def cost(draw):
    return f"-c {draw.uniform(0.3, 2):.3f}"


def train(options, data="examples"):
    return kit.run(["/workspace/train", *options.split(), data, "model"])


def fit(options):
    return [summary(train(options)), summary(kit.read("model"))]


def predict(options="", data="new"):
    report = kit.run(["/workspace/predict", *options.split(), data, "model", "predictions"])
    return summary(report + kit.read("predictions"))


def refusal(command):
    return kit.digest(kit.run(f"/workspace/{command} 2>&1", codes=(1,)).split())


@kit.feature("classify")
def newton_solvers(draw):
    names = examples(draw, 2, width=12)
    return fit(f"-s 0 {cost(draw)} -B 1.5"), fit(f"-s 2 {cost(draw)} -w{names[1]} 3")


@kit.feature("classify")
def dual_solvers(draw):
    examples(draw, 2)
    return [fit(f"-s {solver} {cost(draw)}") for solver in (1, 3, 7)]


@kit.feature("classify")
def sparse_solvers(draw):
    examples(draw, 2, width=14)
    return [fit(f"-s {solver} {cost(draw)} -B 1") for solver in (5, 6)]


@kit.feature("classify")
def many_classes(draw):
    names = examples(draw, 4)
    options = f"{cost(draw)} -w{names[0]} 0.6 -w{names[2]} 2"
    # Rounding steers the solver of Crammer and Singer, so only its converged weights count.
    return fit(f"-s 0 {options}"), fit(f"-s 1 {options}"), fit(f"-s 4 -e 1e-8 {options}")[1]


@kit.feature("classify")
def bad_training_input(draw):
    examples(draw, 2, count=draw.integer(5, 30))
    kit.write("unsorted", kit.read("examples") + "1 3:1 2:1\n")
    return [refusal("train " + words) for words in ("unsorted", "-c 0 examples", "-s 9 examples", "-C -s 1 examples")]


@kit.feature("classify")
def logistic_optimum(draw):
    train(f"-s 0 -c {problem.COST} -e 1e-6", save("examples", problem.LABELS, problem.ROWS))
    return [float(weight) for weight in kit.read("model").split("\nw\n")[1].split()]


@kit.feature("regress")
def primal_regression(draw):
    examples(draw, 0, width=10)
    return fit(f"-s 11 {cost(draw)}"), fit(f"-s 11 {cost(draw)} -p 0.7 -B 2 -e 0.01")


@kit.feature("regress")
def dual_regression(draw):
    examples(draw, 0)
    return [fit(f"-s {solver} {cost(draw)} {more}") for solver in (12, 13) for more in ("", "-p 0.5 -B 1 -e 0.02")]


@kit.feature("predict")
def probabilities(draw):
    found = []
    for solver, classes in ((0, 3), (6, 2), (7, 4)):
        examples(draw, classes)
        train(f"-s {solver} {cost(draw)} -B 1")
        found.append(predict("-b 1", "examples"))
    return found


@kit.feature("predict")
def labels_with_unseen_features(draw):
    examples(draw, 3)
    examples(draw, 3, count=60, width=9, name="new")
    found = []
    for solver in (1, 2, 3, 5):
        train(f"-s {solver} {cost(draw)} -e 0.5")
        found.append(predict())
    return found, refusal("predict -b 1 new model predictions"), refusal("predict new absent predictions")


@kit.feature("predict")
def real_values(draw):
    examples(draw, 0)
    examples(draw, 0, count=15, name="new")
    found = []
    for solver in (11, 12, 13):
        train(f"-s {solver} {cost(draw)} -B 0.5 -e 0.1")
        found.append(predict())
    return found


@kit.feature("select")
def cross_validation(draw):
    examples(draw, 3)
    examples(draw, 0, name="values")
    runs = ((2, "examples"), (7, "examples"), (6, "examples"), (12, "values"))
    return [summary(train(f"-s {solver} {cost(draw)} -v {draw.integer(3, 5)}", data)) for solver, data in runs]


@kit.feature("select")
def parameter_search(draw):
    examples(draw, 2)
    examples(draw, 0, count=30, width=4, name="values")
    return [summary(train(*run)) for run in (["-C -s 0"], ["-C -s 2 -v 3 -c 0.01"], ["-C -s 11 -v 3 -p 0.5", "values"])]


@kit.feature("select")
def heart_scale(draw):
    data, options = "/workspace/heart_scale", f"-c {draw.uniform(0.05, 0.3):.3f}"
    return summary(train(options, data)), predict(data=data), summary(train(options + " -v 5", data))

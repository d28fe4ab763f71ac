"""Short runs, with all that the library reports and keeps between calls. Long ones would magnify rounding."""

import json
import os
import re
import traceback
from ctypes import CDLL, byref, c_double, c_int, c_size_t, create_string_buffer

import kit
import problem

LIBRARY = CDLL("liblbfgsb.so")
NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:[DE][-+]\d+)?")
TEXT = c_size_t(60)  # Fortran passes the lengths of strings last.


def array(kind, values):
    return (kind * len(values))(*values)


def summary(text):
    """The wording, and the numbers in it, without the times."""
    text = re.sub(r"time *\S+ seconds", "time", text)
    numbers = [number.replace("D", "E") for number in NUMBER.findall(text)]
    return [kit.digest("".join(NUMBER.sub("#", text).split())), *kit.sketch(numbers)]


def drive(function, start, lower, upper, kinds, memory=5, steps=99, iprint=1, factr=1e7, pgtol=1e-5, stop=b"STOP"):
    n, task, value = len(start), create_string_buffer(b"START".ljust(60), 60), c_double()
    x, gradient = array(c_double, start), (c_double * n)()
    work = (c_double * ((2 * memory + 5) * n + 11 * memory**2 + 8 * memory))()
    sets, flags, counters, reals = (c_int * (3 * n))(), (c_int * 4)(), (c_int * 44)(), (c_double * 29)()
    arguments = [byref(c_int(n)), byref(c_int(memory)), x, array(c_double, lower), array(c_double, upper)]
    arguments += [array(c_int, kinds), byref(value), gradient, byref(c_double(factr)), byref(c_double(pgtol)), work]
    arguments += [sets, task, byref(c_int(iprint)), create_string_buffer(60), flags, counters, reals, TEXT, TEXT]
    states, path = [], []
    # Without working corrections, the method falls back on steepest descent, which needs far more calls than this.
    for _ in range(500):
        LIBRARY.setulb_(*arguments)
        states.append([task.raw.strip(), [bool(flag) for flag in flags], counters[:], sets[:]])
        if task.raw.startswith(b"FG"):
            value.value, gradient[:] = function(x[:])
        elif task.raw.startswith(b"NEW_X"):
            path += x[:] + [reals[i] for i in (0, 3, 10, 12, 13)]
            if counters[29] == steps:
                task.raw = stop.ljust(60)
        else:
            break
    return {"x": x[:], "evaluations": counters[33], "states": kit.digest(states), "path": kit.sketch(path)}


def minimise(*arguments, **options):
    """In a process of its own, since Fortran's output is complete only at exit."""
    kit.write("iterate.dat", "")
    child = os.fork()
    if not child:
        try:
            os.dup2(os.open("report", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
            kit.write("found", json.dumps(drive(*arguments, **options)))
            CDLL(None).exit(0)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)
    if os.waitpid(child, 0)[1]:
        raise RuntimeError("the call of setulb_ failed")
    found = json.loads(kit.read("found"))
    return dict(found, x=kit.sketch(found["x"]), report=summary(kit.read("report") + kit.read("iterate.dat")))


def valley(draw, n, kinds=(0, 1, 2, 3)):
    """A curved valley, a start that may lie outside the bounds, and the bounds."""
    centres, weights = draw.normals(n), [draw.uniform(0.2, 3) for _ in range(n)]

    def function(x):
        value = sum(w * (v - c) ** 2 for w, v, c in zip(weights, x, centres))
        gradient = [2 * w * (v - c) for w, v, c in zip(weights, x, centres)]
        for i in range(1, n):
            bend = x[i] - x[i - 1] ** 2
            value += 2 * bend**2
            gradient[i] += 4 * bend
            gradient[i - 1] -= 8 * bend * x[i - 1]
        return value, gradient

    lower, upper = ([sign * draw.uniform(0.1, 1.5) for _ in range(n)] for sign in (-1, 1))
    return function, draw.normals(n), lower, upper, [draw.choice(kinds) for _ in range(n)]


@kit.feature("start")
def first_iterations(draw):
    """These end before any matrix is factorised."""
    cases = ((9, (0, 1, 2, 3), 101), (14, (2,), 100), (7, (0,), 99), (11, (1, 3), 1))
    return [minimise(*valley(draw, n, kinds), steps=1, iprint=iprint) for n, kinds, iprint in cases]


@kit.feature("start")
def bad_problems(draw):
    function, start, lower, upper, kinds = valley(draw, 12)
    wrong = kinds[:]
    wrong[draw.integer(0, 11)] = 4
    found = [minimise(function, start, lower, upper, wrong), minimise(function, start, upper, lower, kinds[:-1] + [2])]
    found.append(minimise(function, start, lower, upper, kinds, factr=-1))
    return [[each["states"], each["report"]] for each in found]


@kit.feature("start")
def line_searches(draw):
    tasks, steps = [], []
    for first, slack, longest in ((0.001, 0.1, 50), (40, 0.01, 50), (3, 0.001, 50), (0.01, 0.1, 0.2), (9, 0.9, 5)):
        a, b = draw.uniform(0.5, 4), draw.uniform(0, 0.01)
        step, task, t = c_double(first), create_string_buffer(b"START".ljust(60), 60), 0
        limits = [byref(c_double(limit)) for limit in (1e-4, slack, 0.01, 0, longest)]
        saved = (c_int * 2)(), (c_double * 13)()
        for _ in range(20):
            value, slope = (
                c_double(b * t**3 - t / (t * t + a)),
                c_double(3 * b * t * t + (t * t - a) / (t * t + a) ** 2),
            )
            LIBRARY.dcsrch_(byref(value), byref(slope), byref(step), *limits, task, *saved, TEXT)
            t = step.value
            tasks.append([task.raw.strip(), saved[0][:]])
            steps.append(t)
            if not task.raw.startswith(b"FG"):
                break
    return kit.digest(tasks), kit.sketch(steps)


@kit.feature("start")
def tied_breakpoints(draw):
    times, order, layouts = array(c_double, [draw.integer(1, 9) for _ in range(40)]), array(c_int, range(40)), []
    for left in range(40, 20, -1):
        LIBRARY.hpsolb_(byref(c_int(left)), times, order, byref(c_int(left < 40)))
        layouts.append(order[:])
    return kit.digest(layouts)


@kit.feature("minimise")
def changing_active_sets(draw):
    return [minimise(*valley(draw, n), memory=m, steps=8, iprint=iprint) for n, m, iprint in ((20, 3, 101), (30, 6, 2))]


@kit.feature("minimise")
def boxed_and_free(draw):
    return [minimise(*valley(draw, 16, (kind,)), memory=draw.integer(1, 4), steps=7, iprint=100) for kind in (2, 0)]


@kit.feature("minimise")
def springs_at_rest(draw):
    start, kinds = [0] * problem.SIZE, [2] * problem.SIZE
    return drive(problem.energy, start, problem.LOWER, problem.UPPER, kinds, 8, steps=0, iprint=-1, factr=0)["x"]


@kit.feature("sample")
def sample_driver(draw):
    return summary(kit.run(["/workspace/x.lbfgsb_77_1"])), summary(kit.read("iterate.dat"))


@kit.feature("sample")
def ways_to_stop(draw):
    rules = ({"factr": 1e13, "iprint": 99}, {"pgtol": 0.2}, {"steps": 5, "stop": b"STOP: CPU", "iprint": 101})
    return [minimise(*valley(draw, 15), **rule) for rule in rules]

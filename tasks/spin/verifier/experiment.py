"""Runs follow from this release's scheduler and generator, and automata from its own numbering and optimisations."""

import os
import re

import kit
from problem import FORBIDDEN, RULES, START, VALUES, VARIABLES

RULE = """  :: d_step {{ v{1} < {2} ->
       v{0} = (v{0} * v{0} + {3} * v{1} + {4}) % {values}; printf("rule {number} gives %d\\n", v{0}) }}"""

# The names in capitals are drawn.
PIPELINE = """
#define WORKERS 3
mtype = { job, retry, done };
typedef Account { byte served; short sum };
chan jobs = [ROOM] of { mtype, byte };
chan results = [2] of { byte, short };
chan gate = [0] of { byte };
Account accounts[WORKERS];
int total;
byte unused = FIRST;

inline charge(who, amount) {
  accounts[who].served++;
  accounts[who].sum = accounts[who].sum + amount
}

proctype worker(byte me) {
  byte item;
  short part;
  do
  :: jobs?job(item) ->
     part = (item * FACTOR + me) % MODULUS;
     if
     :: part > LIMIT -> results!!me, part
     :: part % 2 == 0 && len(jobs) < ROOM -> results!me, -part
     :: else -> printf("%d drops %d\\n", me, item)
     fi;
     atomic { charge(me, part) }
  :: jobs??retry(item) -> gate!item
  :: jobs?done(_) -> break
  od
}

active proctype collector() {
  byte who;
  short part;
end:
  do
  :: results?who, part -> d_step { total = total * 3 % 1009 + part; unused = who }
  :: gate?who -> { total++; total = total ^ who } unless { total > 900 -> total = FIRST }
  :: timeout -> printf("total %d\\n", total); break
  od
}

init {
  byte i, pick;
  atomic { for (i : 0 .. WORKERS - 1) { run worker(i) } }
  for (i : 1 .. COUNT) {
    select(pick : 1 .. 5);
    if
    :: jobs!job(i * pick + FIRST)
    :: pick > 2 -> jobs!retry(pick)
    fi
  }
  for (i : 1 .. WORKERS) { jobs!done(0) }
}
"""


def pipeline(draw):
    ranges = {"ROOM": (2, 4), "FIRST": (1, 60), "FACTOR": (3, 40), "MODULUS": (41, 97), "LIMIT": (10, 30)}
    text = PIPELINE
    for name, ends in dict(ranges, COUNT=(8, 14)).items():
        text = text.replace(name, str(draw.integer(*ends)))
    return kit.write("model.pml", text)


def statement(draw, depth):
    a, b, number = draw.choice("ghxyz"), draw.choice("ghxyz"), draw.integer(1, 9)
    if depth == 0 or draw.random() < 0.3:
        simple = ["{a} = ({b} + {n}) % 11", "{a}++", "{a} = {b} ^ {n}", "assert({a} + {n} > 0)", 'printf("%d\\n", {a})']
        simple += ["if :: nfull(c) -> c!{a} :: full(c) -> c?{b} fi"]
        return draw.choice(simple).format(a=a, b=b, n=number)
    nested = [
        "if\n:: {a} > {n} -> {0}\n:: {b} != {n} -> {1}\n:: else\nfi",
        "do\n:: {a} < {n} -> {0}\n:: true -> {1}; break\nod",
        "atomic {{ skip; {0};\n{1} }}",
        "{0};\n{1}",
    ]
    return draw.choice(nested).format(statement(draw, depth - 1), statement(draw, depth - 1), a=a, b=b, n=number)


def tangle(draw):
    """Processes whose very shape is drawn."""
    lines = ["byte g, h;", "chan c = [2] of { byte };"]
    for number in range(3):
        body = ";\n".join(statement(draw, 3) for _ in range(3))
        lines.append("active proctype p%d() {\nbyte x, y, z;\n%s\n}" % (number, body))
    return kit.write("model.pml", "\n".join(lines) + "\n")


def race():
    lines = ["byte v%d = %d;" % pair for pair in enumerate(START)]
    for process in range(VARIABLES):
        rules = [RULE.format(*rule, values=VALUES, number=n) for n, rule in enumerate(RULES) if rule[0] == process]
        lines += ["active proctype p%d() {" % process, "  do"] + rules + ["  od", "}"]
    watch = "d_step { v0 == %d && v1 == %d && v2 == %d && v3 == %d -> assert(false) }" % FORBIDDEN
    lines.append("active proctype monitor() { do :: %s od }" % watch)
    return kit.write("model.pml", "\n".join(lines) + "\n")


def formula(draw, depth):
    if depth == 0:
        return draw.choice(["", "!"]) + draw.choice("pqrs")
    form = draw.choice(["[] ({0})", "<> ({0})", "({0}) U ({1})", "({0}) V ({1})", "({0}) && ({1})", "({0}) -> ({1})"])
    return form.format(formula(draw, depth - 1), formula(draw, draw.integer(0, depth - 1)))


def summary(text):
    return [text.count("\n"), kit.digest(text.split())]


def spin(*options):
    return summary(kit.run(["spin", *options]))


def simulate(draw, model, *options):
    return spin("-n%d" % draw.seed(), "-u500", *options, model)


@kit.feature("simulate")
def statements_and_variables(draw):
    return simulate(draw, pipeline(draw), "-p", "-g", "-l")


@kit.feature("simulate")
def messages(draw):
    model = pipeline(draw)
    return simulate(draw, model, "-s", "-r"), simulate(draw, model, "-c", "-m")


@kit.feature("simulate")
def drawn_control_flow(draw):
    return [simulate(draw, tangle(draw), "-p", option) for option in ("-l", "-v")]


@kit.feature("analyse")
def never_claims(draw):
    return [spin("-f", "[] (p -> <> q) && (%s)" % formula(draw, 1))] + [spin("-f", formula(draw, 2)) for _ in range(8)]


@kit.feature("analyse")
def symbols_and_channels(draw):
    model = pipeline(draw)
    return spin("-d", model), spin("-I", model)


@kit.feature("analyse")
def slices(draw):
    return spin("-A", tangle(draw))


@kit.feature("analyse")
def transition_tables(draw):
    model, found = tangle(draw), []
    for options in ([], ["-o1", "-o3"]):
        kit.run(["spin", *options, "-a", model])
        found.append([summary(kit.read("pan." + ending)) for ending in "tmb"])
    return found


@kit.feature("verify")
def search(draw):
    """One model only, since compiling its verifier takes most of the check's time."""
    kit.run(["spin", "-a", race()])
    kit.run(["gcc", "-w", "-DBFS", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c"])
    found = {"automata": summary(kit.run(["./pan", "-d"]))}
    counters = r"(\d+) (?:states, stored|states, matched|transitions)|(?:depth reached|errors:|conflicts:) +(\d+)"
    for name, options in (("whole", ["-A"]), ("until_error", [])):
        report = kit.run(["./pan", "-w12", *options])
        found[name] = [int(before or after) for before, after in re.findall(counters, report)]
        found[name + "_states"] = int(re.search(r"(\d+) states, stored", report)[1])
    os.utime("model.pml", (0, 0))  # Spin warns if the trail was written in the same second as the model.
    replay = kit.run(["spin", "-t", "-p", "-g", "model.pml"], codes=(0, 1))
    moves = [[int(rule), int(value)] for rule, value in re.findall(r"rule (\d+) gives (\d+)", replay)]
    return dict(found, moves=moves, trail=summary(kit.read("model.pml.trail")), replay=summary(replay))

import json

import pytest

from envdeploy import DeployEnv, Submit, UsageError
from envdeploy.authoring.recorder import record
from envdeploy.breakage import HARD_KINDS, HELD_OUT_SEEDS, TEST_KINDS, TRAIN_KINDS, kinds
from envdeploy.breakage.certify import broken_start
from envdeploy.breakage.damage import edit
from envdeploy.breakage.deployment import deploy
from envdeploy.breakage.hard.damage import HardDamage
from envdeploy.breakage.hard.deployment import harden
from envdeploy.breakage.hard.trial import certificate
from envdeploy.episode.sessions import offline_session
from tests.conftest import require_backend
from tests.toy_task import write_task

MILESTONE = '[[milestones]]\nname = "{0}"\nstage = "setup"\nrun = "python3 /verifier/kit.py {0}"\ncompare = true\n'
TOML = 'format = 1\nnetwork = "none"\n[source]\npath = "source"\n' + "".join(map(MILESTONE.format, ("c", "py", "pl")))
SOLUTION = """\
gcc -c -MD area.c main.c && ar rc libarea.a area.o && gcc main.o -L. -larea -o area && install area /usr/local/bin/
printf 'def offset(n):\\n    return n + 7\\n' >generated.py
export PYTHONPATH=/workspace
"""
SLOW_KINDS = ("hidden-fault", "wrong-build-flag")
FILES = {
    "instruction.md": "Install the programs.\n",
    "solution.sh": SOLUTION,
    "source/area.c": """\
double area(int side) {
    double sum = side * 0.123456789; /* not side + 1 */
    return sum + side;
}
int unused(int side) { return side + 1; }
""",
    "source/main.c": """\
#include <stdio.h>
#include <stdlib.h>
double area(int);
int main(int count, char **words) {
    if (count != 2)
        exit(2);
    printf("%.12f", area(atoi(words[1])));
}
""",
    "source/summing.py": """\
from generated import offset

def triangle(n):
    if n < 0:
        raise ValueError("a negative number")
    above = n + 1
    twice = n * above
    half = twice / 2
    return offset(half) - n
""",
    "source/less.pl": "my $less = $ARGV[0] - 3;\nprint $less;\n",
    "verifier/experiment.py": """\
import kit

@kit.feature("c")
def area(draw):
    return kit.run(["area", draw.integer(10, 10**6)])

@kit.feature("py")
def triangle(draw):
    import summing
    return summing.triangle(draw.integer(10, 10**6))

@kit.feature("py")
def constant(draw):
    return "the same for every seed"

@kit.feature("pl")
def less(draw):
    return kit.run(["perl", "/workspace/less.pl", draw.integer(10, 10**6)])
""",
}


def recorded(folder, toml, files):
    task = write_task(folder, toml, files)
    record(task, seeds=2, backend=require_backend("native"))
    return task


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("tasks") / "three-languages", TOML, FILES)


@pytest.fixture(scope="module")
def deployment(task):
    with DeployEnv(task, backend="native", tokenizer="bytes") as env:
        env.reset()
        return harden(deploy(env._setup))


def started(make_env, task, kind, backend="native", **options):
    env = make_env(task, **{"backend": backend, "breakages": 1, "breakage_kinds": kind, **options}).unwrapped
    try:
        return env, env.reset(seed=0)[0]
    except UsageError:  # Its only damage is a held-out one.
        return env, env.reset(seed=HELD_OUT_SEEDS[0])[0]


def check_it_is_hard(env, solution):
    assert env.step("/regression/check")[0]["exit_code"] == 1
    assert env.step(solution)[4]["score"] == 0
    assert env.step(env.variant.repair + "\n/regression/check")[0]["exit_code"] == 0
    assert env.step(Submit())[4]["success"]


@pytest.mark.parametrize(
    "kind", ["wrong-value", "stale-copy", *(pytest.param(kind, marks=pytest.mark.slow) for kind in SLOW_KINDS)]
)
def test_the_report_shows_it_the_solution_earns_0_and_the_repair_1(make_env, task, kind):
    env, opening = started(make_env, task, kind)
    assert env.variant.kinds == (kind,)
    assert opening["instruction"].startswith(FILES["instruction.md"]) and "/regression/check" in opening["instruction"]
    check_it_is_hard(env, SOLUTION)


@pytest.mark.slow
def test_two_at_once_on_both_backends(make_env, task, backend):
    env, _ = started(make_env, task, "wrong-value", backend, breakages=2)
    check_it_is_hard(env, SOLUTION)


@pytest.mark.slow
def test_a_shadowed_dependency_outlasts_a_new_environment(make_env, tmp_path):
    toml = 'format = 1\nnetwork = "packages"\nas_of = 2026-12-01\n' + MILESTONE.format("py")
    solution = "/usr/bin/python3 -m venv --clear /opt/venv && . /opt/venv/bin/activate && pip install six==1.12.0\n"
    experiment = 'import kit, six\n@kit.feature("py")\ndef text(draw):\n    return six.ensure_str(draw.text(20))\n'
    files = {"instruction.md": "Install six.\n", "solution.sh": solution, "verifier/experiment.py": experiment}
    env, _ = started(make_env, recorded(tmp_path / "shadowed", toml, files), "shadowed-dependency")
    assert "ensure_str" in env.step("/regression/check")[0]["stdout"]
    check_it_is_hard(env, solution)


def test_slips_lie_on_executed_lines_that_the_solution_does_not_write_again(deployment):
    slips = [damage for damage in deployment.damages if damage.kind == "wrong-value"]
    places = {damage.target.partition("/workspace/")[2].rpartition(":")[0] for damage in slips}
    assert places == {"area.c:2", "area.c:3", "less.pl:1", *(f"summing.py:{line}" for line in (6, 7, 8, 9))}
    assert [certificate(deployment, [damage]).rejection for damage in slips] == [""] * 7


def test_the_fault_in_front_hides_the_wrong_value(make_env, task):
    env, _ = started(make_env, task, "hidden-fault")
    said = env.step("/regression/check")[0]["stdout"]
    assert ": fails" in said and ": differs" not in said
    front, _, *build = env.variant.repair.splitlines()
    observation, *_, info = env.step("\n".join([front, *build, "/regression/check"]))
    assert ": differs" in observation["stdout"] and ": fails" not in observation["stdout"] and info["score"] == 0


def test_the_report_holds_no_recorded_answer(task, deployment):
    shown = [value for case in deployment.report.cases.values() for value in case.values.values()]
    milestones = json.loads((task / "recorded.json").read_text())["milestones"].values()
    answers = [value for each in milestones for values in each["values"] for value in values.values()]
    assert len(shown) == 3 and "the same for every seed" in answers
    assert not set(shown) & set(answers)


def test_neither_times_nor_copies_tell_the_place(make_env, task):
    env, _ = started(make_env, task, "wrong-value")
    listings = {}
    for seed in (*range(8), *HELD_OUT_SEEDS[:4]):
        env.reset(seed=seed)
        listing = "find /workspace /usr/local/bin /regression -printf '%T@ %p\\n' | sort"
        listings[env.variant.targets[0]] = env.step(listing)[0]["stdout"]
        assert env.step("cmp area /usr/local/bin/area && ar p libarea.a | cmp area.o")[0]["exit_code"] == 0
    assert any("area.c" in target for target in listings) and any("summing.py" in target for target in listings)
    assert len(set(listings.values())) == 1


def test_a_served_variant_is_compiled_once_and_its_birth_times_tell_nothing(deployment):
    damage = next(each for each in deployment.damages if each.kind == "wrong-value" and each.build)
    found = certificate(deployment, [damage])
    starts = [broken_start(deployment, [damage], found, 0, keep=True) for _ in range(2)]
    assert starts[0].layer.cached == starts[1].layer.cached != deployment.layer.cached
    with offline_session(deployment.setup, starts[1].layer) as session:
        born = session.run("cd /workspace; stat -c %.9W area area.c area.o main.c summing.py", 60).stdout.text().split()
    assert len(born) == 5 and born == sorted(born)


def test_what_is_not_hard_has_its_reason(deployment):
    def rejection(path, repair, **fields):
        damage = HardDamage(target=repr(fields), repair=repair, edits=(edit("delete", path),), **fields)
        return certificate(deployment, [damage]).rejection

    program = "/usr/local/bin/area"
    assert rejection(program, f"cp area {program}") == "yields to the blind repairs"
    assert rejection(program, "true", in_source=True) == "is not mended by its repair"
    assert rejection(program, f"cp area {program}", effect="differs") == "has the wrong symptom: fails"
    assert rejection("/workspace/area.o", "true") == "shows no symptom"


def test_a_task_that_compares_nothing_has_no_hard_variant(make_env, workshop):
    with pytest.raises(UsageError, match="no variant with breakages=1"):
        started(make_env, workshop, "hard", require_backend("native"))


def test_hard_kinds_are_drawn_only_when_asked_for():
    assert kinds.named("all") == {*TRAIN_KINDS, *TEST_KINDS}
    assert kinds.named("hard") == set(HARD_KINDS) and kinds.named("all").isdisjoint(HARD_KINDS)

import pytest

from envdeploy import Submit, UsageError
from envdeploy.breakage import HARD_KINDS, HELD_OUT_SEEDS, TEST_KINDS, TRAIN_KINDS, kinds
from envdeploy.breakage.certify import certificate
from envdeploy.breakage.damage import Damage, edit
from envdeploy.breakage.deployment import deploy
from tests.breakage.workshop import FILES, TOML
from tests.conftest import require_backend
from tests.toy_task import write_task

SOURCES = FILES | {
    "source/double.c": "#ifdef _WIN32\n#include <windows.h>\n#endif\n" + FILES["source/double.c"],
    "source/total": "#!/bin/sh\ncd / && exec python3 -Sc 'import summing; summing.main()'\n",
    "source/summing.py": '''\
def triangle(n):
    """
    >>> triangle(3)
    6
    """
    return n * (n + 1) // 2


def main():
    print('{"value": %d}' % triangle(99 + 1))
''',
}


@pytest.fixture(scope="module")
def documented(tmp_path_factory):
    return write_task(tmp_path_factory.mktemp("tasks") / "documented", TOML, SOURCES)


def started(make_env, task, kind):
    env = make_env(task, backend=require_backend("native"), breakages=1, breakage_kinds=kind).unwrapped
    try:
        env.reset(seed=0)
    except UsageError:  # Its only damage is a held-out one.
        env.reset(seed=HELD_OUT_SEEDS[0])
    return env


def check_it_is_hard(env, solution):
    assert env.step(solution)[4]["score"] == 0
    assert [env.step(action) for action in env.reference()][-1][4]["success"]


@pytest.mark.parametrize("kind", ["stale-copy", "wrong-build-flag", "wrong-value"])
def test_the_solution_earns_0_and_the_repair_1(make_env, documented, kind):
    env = started(make_env, documented, kind)
    assert env.variant.kinds == (kind,)
    check_it_is_hard(env, FILES["solution.sh"])


@pytest.mark.slow
def test_a_shadowed_dependency_outlasts_a_new_environment(make_env, make_task):
    toml = (
        'format = 1\nnetwork = "packages"\nas_of = 2026-12-01\n[source]\npath = "source"\n'
        '[[milestones]]\nname = "works"\nstage = "setup"\nrun = "python -c \'import uses\'"\n'
    )
    solution = (
        "/usr/bin/python3 -m venv --clear /opt/venv && . /opt/venv/bin/activate && pip install six==1.12.0\n"
        "export PYTHONPATH=/workspace\n"
    )
    task = make_task(toml, {"solution.sh": solution, "source/uses.py": "from six import ensure_str\n"})
    env = started(make_env, task, "shadowed-dependency")
    assert "ensure_str" in env.step("python -c 'import uses'")[0]["stderr"]
    check_it_is_hard(env, solution)


def test_an_older_library_comes_first(make_env, documented):
    deployment = deploy(started(make_env, documented, "hard")._setup)
    (damage,) = [each for each in deployment.damages if each.target.endswith("libtwice.so, without twice")]
    assert certificate(deployment, [damage]).rejection == ""


def test_values_are_wrong_only_where_an_example_gives_the_right_one(make_env, documented):
    env = started(make_env, documented, "wrong-value")
    targets = [damage.target for damage in deploy(env._setup).damages if damage.kind == "wrong-value"]
    assert len(targets) == 2 and all("summing.triangle" in target for target in targets)
    assert "Expected:\n    6\n" in env.step("python3 -m doctest summing.py")[0]["stdout"]
    assert not env.step(Submit())[4]["success"]


def test_what_is_not_hard_has_its_reason(make_env, documented):
    deployment = deploy(started(make_env, documented, "hard")._setup)

    def rejection(symptom, repair, *edits, **variables):
        damage = Damage(target=symptom, symptom=symptom, repair=repair, edits=edits, variables=variables)
        return certificate(deployment, [damage]).rejection.removeprefix("yields to a blind repair: ")

    program, script = "/usr/local/bin/double", "/usr/local/bin/total"
    assert rejection("total", "export PYTHONPATH=/workspace", PYTHONPATH=None) == "resetting the variables"
    assert rejection("total", f"chmod +x {script}", edit("chmod", script, 0o644)) == "undoing the templates"
    assert rejection("double 1", f"cp double {program}", edit("delete", program)) == "rerunning the solution"
    assert rejection("true", f"cp double {program}", edit("delete", program)) == "shows no symptom"
    assert rejection("false", f"cp double {program}", edit("delete", program)).endswith("outlasts its repair")


def test_hard_kinds_are_drawn_only_when_asked_for():
    assert kinds.named("all") == {*TRAIN_KINDS, *TEST_KINDS}
    assert kinds.named("hard") == set(HARD_KINDS) and kinds.named("all").isdisjoint(HARD_KINDS)

"""A vector env over measured tasks and variants."""

import pytest

import envdeploy
from envdeploy import UsageError
from envdeploy.distributed.vector.problem import Problem
from envdeploy.distributed.vector.schedule import ProblemSchedule
from envdeploy.tasks import load
from tests.breakage import workshop
from tests.rollouts.made_up import played, stored
from tests.toy_task import write_task

KINDS = {"breakage_kinds": "lost-execute-bit"}


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    task = write_task(folder / "workshop", workshop.TOML, workshop.FILES)
    return envdeploy.measured(
        stored(folder / "run", *played(task, "10"), *played(task, "10", 7, variant="a", options=KINDS))
    )


def faced(envs):
    """What the one group is playing."""
    (found,) = {(each["seed"], tuple(each.get("variant", {}).get("kinds", ()))) for each in envs.call("provenance")}
    return found


def test_a_group_meets_the_problems_together_through_autoresets(chosen, make_vec):
    envs = make_vec(chosen, 2, group_size=2, autoreset_mode="SameStep")
    envs.reset(seed=0)
    met = [faced(envs)]
    for _ in range(4):
        envs.step(["submit"] * 2)
        met.append(faced(envs))
    assert met[1::2] == [(7, ("lost-execute-bit",))] * 2
    assert len({seed for seed, kinds in met[::2] if not kinds}) == 3

    envs.reset(seed=1)
    snapshot = envs.snapshot(0)
    envs.reset(seed=1, options={"task": chosen[0].task})
    assert faced(envs) == (1, ())
    envs.reset(options={"snapshot": snapshot})
    assert faced(envs) == met[1]


def test_nothing_else_may_set_the_breakages(chosen, make_vec):
    with pytest.raises(UsageError, match="bring their own breakages"):
        make_vec(chosen, breakages=1)
    with pytest.warns(UserWarning, match="max_steps was 50 and is now 5"):
        make_vec(chosen, max_steps=5)
    with pytest.raises(UsageError, match="Curriculum"):
        make_vec(chosen[0], wrappers=[envdeploy.Curriculum]).reset(seed=0)


def test_groups_keep_their_variants_or_cover_them_all(toy):
    variants = [Problem(load(toy), seed, 1) for seed in range(10, 15)]

    def seeds(problems):
        schedule = ProblemSchedule(problems, 4, 2)
        first = [start.seed for start in schedule.reset(range(4), None, None).values()]
        return [first, *([schedule.autoreset(index).seed for index in range(4)] for _ in range(2))]

    assert seeds(variants[:2]) == [[10, 10, 11, 11]] * 3
    assert seeds(variants) == [[10, 10, 11, 11], [12, 12, 13, 13], [14, 14, 10, 10]]

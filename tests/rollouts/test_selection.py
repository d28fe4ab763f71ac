"""Choosing by measured rates: what counts as evidence, and playing the choice."""

import shutil

import pytest

import envdeploy
from envdeploy import UsageError
from envdeploy.rollouts import read_episodes
from envdeploy.rollouts.storage.episodes import AgentIdentity
from tests.breakage import workshop
from tests.rollouts.made_up import played, step, stored
from tests.toy_task import write_task, write_toy

LATER = "2026-02-01T00:00:00+00:00"


@pytest.fixture
def task(tmp_path):
    return write_toy(tmp_path / "tasks" / "toy")


@pytest.fixture
def run(tmp_path, task):
    return stored(tmp_path / "run", *played(task, "1", seed=0), *played(task, "0", seed=1))


def counts(*arguments, **options):
    chosen = envdeploy.measured(*arguments, **options)
    return [(each.seed, each.breakages, each.successes, each.episodes) for each in chosen]


@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        (None, [(None, 0, 1, 2), (2, 1, 1, 4), (2, 2, 3, 4)]),
        ("0.25,0.5", [(None, 0, 1, 2), (2, 1, 1, 4)]),
        ((0, 0), [(1, 1, 0, 2)]),
        ([0.75, 1], [(0, 1, 2, 2), (2, 2, 3, 4)]),
    ],
)
def test_seeds_are_pooled_only_for_an_unbroken_task(run, task, rate, expected):
    for seed, outcomes in enumerate(["11", "00", "1000"]):
        stored(run, *played(task, outcomes, seed, variant=f"v{seed}"))
    stored(run, *played(task, "1110", 2, variant="two", options={"breakages": 2}))
    assert counts(run, rate=rate) == expected


@pytest.mark.parametrize("rate", ["0.5", "0.8,0.2", "20,80", "a,b", "nan,1", 0.5, (0, 0.5, 1), ""])
def test_bad_bounds_are_refused(run, rate):
    with pytest.raises(UsageError, match="LOW,HIGH"):
        envdeploy.measured(run, rate=rate)


def test_what_is_no_evidence_is_counted(run, task):
    branch = next(played(task, "1")).model_copy(update={"steps": (step("ls", inherited=True), step("make", 1))})
    stored(run, *played(task, "00", ending="fault"), *played(task, "0", ending="unfinished"), branch)
    stored(run, *played(task, "0", ending="limit"))
    with pytest.warns(UserWarning, match="leave out 4 of 7 episodes: 2 faulted") as told:
        assert counts(run) == [(None, 0, 1, 3)]
    message = str(told.pop(UserWarning).message)
    assert "1 unfinished" in message and "1 begun from a snapshot" in message


def test_only_the_present_version_counts(run, task):
    (task / "instruction.md").write_text("Something else.\n")
    with pytest.raises(UsageError, match="evidence of a rate: 2 of another version of toy"):
        envdeploy.measured(run)
    stored(run, *played(task, "110"))
    with pytest.warns(UserWarning, match="2 of another version of toy"):
        assert counts(run) == [(None, 0, 2, 3)]


def test_only_the_latest_damage_of_a_seed_counts(task, tmp_path):
    run = stored(
        tmp_path / "run", *played(task, "111", variant="old"), *played(task, "10", variant="new", started=LATER)
    )
    with pytest.warns(UserWarning, match="3 of an earlier variant"):
        assert [(each.variant, each.rate) for each in envdeploy.measured(run)] == [("new", 0.5)]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"agent": AgentIdentity(name="other")}, "several agents: name is"),
        ({"agent": AgentIdentity(name="made-up", version="2")}, "several agents: version is"),
        ({"agent": AgentIdentity(name="made-up", options={"model": "m"})}, "several agents: option model is"),
        ({"options": {"max_steps": 3}}, "toy have different options: max_steps is"),
    ],
)
def test_mixtures_are_refused(run, task, tmp_path, fields, words):
    with pytest.raises(UsageError, match=words):
        envdeploy.measured([run, stored(tmp_path / "other", *played(task, "1", **fields))])


def test_options_without_bearing_and_those_newer_than_an_episode_are_pooled(run, task):
    (old,) = played(task, "1", options={"backend": "docker", "step_cost": 0.1})
    del old.provenance.options["output_tokens"]
    stored(run, old)
    assert counts([run, run]) == [(None, 0, 2, 3)]


def test_a_moved_task_is_left_out_until_it_is_named(run, task, tmp_path):
    stored(run, *played(write_toy(tmp_path / "stays"), "10"))
    shutil.move(task.parent, tmp_path / "moved")
    with pytest.warns(UserWarning, match="gone") as told:
        assert [each.task.name for each in envdeploy.measured(run)] == ["stays"]
    assert str(task) in str(told.pop(UserWarning).message)
    assert [each.task.folder for each in envdeploy.measured(run, tmp_path / "moved")] == [tmp_path / "moved" / "toy"]


def test_an_empty_choice_says_what_was_measured(run, task, tmp_path):
    once = stored(tmp_path / "once", *played(task, "1", 0, variant="a"), *played(task, "00", 1, variant="b"))
    with pytest.raises(UsageError, match=r"Of 2 measured: 1 always, 1 never\. Played only once: 1\."):
        envdeploy.measured(once)
    with pytest.raises(UsageError, match="no episode of the chosen tasks"):
        envdeploy.measured(run, where="name=other")


def test_a_run_resumes_beside_its_evidence_until_the_choice_changes(run, task):
    settings = {"agent": "noop", "measured": run, "rate": (0.5, 0.5), "out": run / "next"}
    assert envdeploy.run(**settings).episodes == 1
    first = (run / "next" / "toy.0.0.json").read_bytes()
    assert envdeploy.run(**settings, episodes=2).episodes == 2
    assert (run / "next" / "toy.0.0.json").read_bytes() == first
    stored(run, *played(task, "10", 7, variant="a"))
    with pytest.raises(UsageError, match=r"toy \(seed 7, .* is new in the measured selection"):
        envdeploy.run(**settings)
    with pytest.raises(UsageError, match="holds, a measured run"):
        envdeploy.run(**settings | {"out": run})
    with pytest.raises(UsageError, match="bring their own breakages"):
        envdeploy.run(**settings, breakages=1)


def test_real_variants_are_measured_and_played_again(tmp_path):
    task = write_task(tmp_path / "workshop", workshop.TOML, workshop.FILES)
    options = {"breakages": 1, "breakage_kinds": "lost-execute-bit"}
    turns = iter([True, False, True, True, True, False])

    class Unsteady:
        def reset(self, info):
            repair = f"chmod +x /usr/local/bin/*; {workshop.FILES['solution.sh']}"
            self.actions = iter([repair, "submit"] if next(turns) else ["submit"])

        def act(self, observation):
            return next(self.actions)

    envdeploy.run(task, Unsteady, seed=4, episodes=2, group=2, out=tmp_path / "runs" / "broken", **options)
    envdeploy.run(task, Unsteady, episodes=2, out=tmp_path / "runs" / "whole")
    chosen = envdeploy.measured(tmp_path / "runs")
    assert [(each.seed, each.rate) for each in chosen] == [(None, 0.5), (4, 0.5)]

    with pytest.warns(UserWarning, match="max_steps was 50 and is now 5"):
        envdeploy.run(chosen, "noop", seed=4, episodes=2, max_steps=5, out=tmp_path / "again")
    origins = [episode.provenance for _, episode in read_episodes(tmp_path / "again")]
    faced = sorted((origin.seed, getattr(origin, "variant", {"id": ""})["id"]) for origin in origins)
    assert faced == [(4, ""), (4, chosen[1].variant), (4, chosen[1].variant), (5, "")]

    elsewhere = stored(tmp_path / "elsewhere", *played(task, "10", 4, variant="other", options=options))
    with pytest.warns(UserWarning, match="draws other damage"):
        envdeploy.run(agent="noop", measured=elsewhere)

"""Recording a task, and the rewards that follow from it."""

import json
import shutil

import pytest

from envdeploy import Submit
from envdeploy.authoring import record
from envdeploy.cli import main
from envdeploy.errors import TaskError, UsageError
from envdeploy.tasks import load
from envdeploy.tasks.recording import read_recording
from tests.toy_task import BUILD, COMPARED_FILES, COMPARED_TOML

ONE = 'format = 1\nnetwork = "none"\n[[milestones]]\nname = "it"\nstage = "setup"\ncompare = true\nrun = '


@pytest.fixture
def copy(compared, tmp_path):
    return shutil.copytree(compared, tmp_path / "copy")


def test_only_the_references_values_pay_on_any_seed(compared, make_env, backend):
    env = make_env(compared, backend=backend)
    env.reset(seed=2**40 + 1)
    actions = ["echo 48272 >factor", BUILD, "export PYTHONPATH=/workspace PYTHONSAFEPATH=1", Submit()]
    assert [env.step(action)[1] for action in actions] == [0, 0.5, 0.5, 0]


def test_the_author_is_told_which_values_differ_and_the_agent_is_not(compared, make_env):
    env = make_env(compared)
    env.reset(seed=0)
    stepped = env.step(COMPARED_FILES["solution.sh"] + "sed -i 's/range(steps)/range(min(steps, 9))/' walk.py")
    result = env.unwrapped.verify().results[1]
    assert (result.reason, result.metrics) == ("long[0] is 9, not 50", {"differing": ["long[0]"]})
    assert "not 50" not in repr(stepped)


def test_the_values_are_in_no_sandbox_even_when_the_source_is_the_tasks_folder(make_task, make_env):
    search = "grep -rls --exclude-dir={proc,sys,dev,usr,var,conda} 'verifier\\\": ' /"
    toml = ONE + json.dumps(f"{search}; sh walk.sh $ENVDEPLOY_SEED") + '\n[source]\npath = "."\n'
    task = make_task(toml, {"walk.sh": COMPARED_FILES["source/walk.sh"], "solution.sh": BUILD})
    record(task, seeds=2)
    assert 'verifier": ' in (task / "recorded.json").read_text()
    env = make_env(task)
    env.reset(seed=0)
    observation, reward, *_ = env.step(f"{search}; {BUILD}")
    assert (observation["stdout"], reward) == ("", 1)


@pytest.mark.parametrize(
    ("file", "edit", "message"),
    [
        ("source/walk.py", lambda text: text + "#", "before the source"),
        ("verifier/experiment.py", lambda text: text + "#", "before a file in verifier/ changed"),
        ("task.toml", lambda text: text.replace("sh walk", "bash walk"), "before the command of steps changed"),
        ("task.toml", lambda text: text.replace('name = "walks"', 'name = "new"'), "no values for the milestone new"),
        ("recorded.json", lambda text: text[:-9], "not valid JSON"),
        ("recorded.json", lambda text: text.replace('"seeds": [', '"seeds": [1, '), "lacks values for a seed"),
        ("recorded.json", lambda text: text.replace('"format": 1', '"format": 2'), "upgrade envdeploy"),
    ],
)
def test_values_that_no_longer_fit_are_refused(copy, make_env, file, edit, message):
    (copy / file).write_text(edit((copy / file).read_text()))
    with pytest.raises(TaskError, match=message):
        make_env(copy).reset(seed=0)


def test_the_values_outlast_edits_that_cannot_change_them(compared, copy):
    (copy / "instruction.md").write_text("Other words.")
    (copy / "task.toml").write_text(COMPARED_TOML.replace("compare = true", "compare = { rtol = 0.1 }\nweight = 3"))
    (copy / "recorded.json").write_text((copy / "recorded.json").read_text(), "utf-8-sig", newline="\r\n")
    assert read_recording(load(copy)) == read_recording(load(compared))


@pytest.mark.parametrize(
    ("run", "files", "message"),
    [
        ("echo 42", {}, "it prints the same for two seeds"),
        ("echo $ENVDEPLOY_SEED $(cat /proc/sys/kernel/random/uuid)", {}, "does not repeat with the same seed: line 1"),
        ("seq 9999 && echo $ENVDEPLOY_SEED", {}, "under 40000 bytes"),
        ("cat absent", {}, "after solution.sh, it fails: exit code 1"),
        ("echo $ENVDEPLOY_SEED $X", {"alternatives/x.sh": "export X=1"}, "other values after alternatives/x.sh"),
    ],
)
def test_an_experiment_that_would_make_a_wrong_reward_is_not_recorded(make_task, capsys, run, files, message):
    task = make_task(ONE + json.dumps(run), {"solution.sh": "true", "recorded.json": "earlier", **files})
    with pytest.raises(SystemExit, match="1"):
        main(["record", str(task)])
    assert message in " ".join(capsys.readouterr().err.split())
    assert (task / "recorded.json").read_text() == "earlier"


def test_there_must_be_something_to_record(toy, make_task):
    with pytest.raises(UsageError, match="none of its milestones has `compare`"):
        record(toy)
    with pytest.raises(UsageError, match="--save-solution"):
        record(make_task(ONE + '"true"'))


def test_recording_again_gives_other_answers(compared, copy):
    assert not set(record(copy, seeds=2).seeds) & set(read_recording(load(compared)).seeds)

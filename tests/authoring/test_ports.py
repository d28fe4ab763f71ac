"""Recording and auditing a port. The variable LIBRARY stands for the version of a dependency."""

import pytest

from envdeploy import Submit
from envdeploy.authoring import audit, record
from envdeploy.errors import TaskError
from envdeploy.tasks import load
from envdeploy.tasks.recording import read_recording
from tests.toy_task import write_task

BASE = """\
format = 1
network = "none"
env = { LIBRARY = "old" }
source.path = "source"
milestones = [{ name = "computes", stage = "setup", run = "sh /verifier/run.sh", compare = true }]
"""
PROGRAM = """\
[ "$LIBRARY" = old ] || exit 1
printf '{"sum": %s, "one": 1, "sort": {"size": 2, "ties": ["%s"]}}' $(($1 * $(cat built))) "$LIBRARY"
"""
BUILD = "echo 7 >built\n"
MEND = f"{BUILD}sed -i 1d program.sh\n"
PORT = 'format = 1\nextends = "../base"\nenv.LIBRARY = "new"\nmetadata.kind = "port"\n'


@pytest.fixture
def make_port(tmp_path):
    files = {"source/program.sh": PROGRAM, "verifier/run.sh": "sh program.sh $ENVDEPLOY_SEED", "solution.sh": BUILD}
    write_task(tmp_path / "base", BASE, files)
    return lambda solution: write_task(tmp_path / "port", PORT, {"solution.sh": solution})


def test_a_port_is_held_to_the_old_values_but_for_those_that_moved(make_port, make_env, tmp_path):
    port = make_port(MEND)
    old = record(tmp_path / "base", seeds=2)
    env = make_env(port)
    env.reset(seed=0)
    assert env.step(MEND)[1] == 0 and "sort.ties" in env.unwrapped.verify().results[0].reason

    record(port, seeds=2)
    assert read_recording(load(port)).dropped == {"computes": ["sort.ties"]}
    assert read_recording(load(tmp_path / "base")) == old and "dropped" not in old.text()
    env = make_env(port)
    env.reset(seed=0)
    assert [env.step(action)[1] for action in (BUILD, MEND, "echo 8 >built", Submit())] == [0, 1, -1, 0]

    found = {finding.probe: finding for finding in audit(port).findings}
    assert (found["oracle"].status, found["unported solution"].status) == ("passed", "passed")
    assert found["dropped"].status == "warning" and "sort.ties" in found["dropped"].detail


def test_a_port_may_deploy_the_original_itself(make_port):
    port = make_port(MEND.replace("7", "9"))
    (port / "original.sh").write_text("\ufeffecho 9 >built\r\n")
    recording = record(port, seeds=2)
    assert [each["sum"] % 9 for each in recording.milestones["computes"].values] == [0, 0]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("echo 8 >built", "without the values that the port moves, computes prints the same for two seeds"),
        ("sed -i 's/: [12]/: 3/g' program.sh", "moves most values of computes: one, sort.size, sort.ties"),
        ("sed -i 's/one/two/' program.sh", "other values after solution.sh: one is missing"),
    ],
)
def test_a_wrong_port_is_not_recorded_away(make_port, mistake, message):
    port = make_port(MEND + mistake)
    with pytest.raises(TaskError, match=message):
        record(port, seeds=2)
    assert not (port / "recorded.json").exists()

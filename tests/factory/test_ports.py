import pytest

import envdeploy
from envdeploy.factory import author
from envdeploy.tasks import load
from envdeploy.tasks.recording import read_recording
from tests.factory.drafts import GOOD, METADATA, REPAIR, scripted, write_source, writing

MILESTONES = GOOD["task.toml"].removesuffix(METADATA)
PORT = {"task.toml": MILESTONES, "instruction.md": GOOD["instruction.md"], "solution.sh": GOOD["solution.sh"]}
COPY = "cp /original/verifier/* /task/verifier\n"
TIES = '@kit.feature("b")\ndef ties(draw):\n    import os\n    return os.environ.get("TIES", "first")\n'


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ports")
    author(write_source(folder / "walks"), folder / "tasks", scripted(writing(GOOD), "submit"))
    return folder / "tasks" / "walks"


def test_a_task_gets_a_port_whose_moved_values_are_dropped_only_when_named(base, tmp_path):
    wider = PORT | {
        "verifier/experiment.py": GOOD["verifier/experiment.py"] + TIES,
        "solution.sh": GOOD["solution.sh"] + "export TIES=last\n",
    }
    named = {"task.toml": MILESTONES + '[moved]\nties = "The library sorts\\notherwise"\n'}
    agent = scripted(writing(wider), "submit", writing(named), "submit")
    (outcome,) = author(f"port:{base}", tmp_path, agent).outcomes
    assert "ties is 'last', not 'first'" in agent.seen[1]
    assert (outcome.ending, outcome.attempts) == ("certified", 2)
    port = load(tmp_path / "walks-port")
    assert (port.is_port, port.releases, port.extends.folder, port.user) == (True, "latest", base, None)
    assert read_recording(port).dropped == {"b": ["ties"]}
    assert (port.folder / "task.toml").read_text().startswith("# Not compared: ties: The library sorts otherwise\n")
    assert "This is a port" in port.instruction and "any tools or versions" not in port.instruction
    assert [envdeploy.run(port, agent).mean_score for agent in ("oracle", "noop")] == [1, 0]


def test_a_port_keeps_no_copy_of_an_experiment_and_brings_no_change(base, tmp_path):
    with_change = COPY + writing(PORT | {"prepare.sh": REPAIR})
    agent = scripted(with_change, "submit", "rm /task/prepare.sh", "submit")
    assert author(f"port:{base}", tmp_path, agent).counts["certified"] == 1
    assert "remove /task/prepare.sh" in agent.seen[1]
    assert not (tmp_path / "walks-port" / "verifier").exists()
    (again,) = author(f"port:{tmp_path / 'walks-port'}", tmp_path, "outside").outcomes
    assert (again.ending, again.reason) == ("no source", "walks-port is a port already")


def test_a_list_names_bundled_tasks_and_folders_beside_it(base, tmp_path, cli):
    listing = base.parent / "list.txt"
    listing.write_text("port:walks\nport:lda\nport:no-such-task\n")
    cli("author", f"@{listing}", "--out", tmp_path, "--agent", "outside")
    assert sorted(each.parent.name for each in tmp_path.glob(".authoring/*/task.toml")) == ["lda-port", "walks-port"]
    assert 'extends = "lda"' in (tmp_path / ".authoring" / "lda-port" / "task.toml").read_text()

"""hints.md is told after the instruction unless it is turned off, and is never a file of the sandbox."""

import pytest

from envdeploy.importers import export_harbor
from envdeploy.tasks import load, task_hash
from tests.serving.local import route

TOML = 'format = 1\nnetwork = "none"\n[source]\npath = "."\n[[milestones]]\nname = "a"\nstage = "setup"\nrun = "true"\n'
HINT = "Look at the sign."


@pytest.fixture
def hinted(make_task):
    return make_task(TOML, {"hints.md": f"{HINT}\n", "code.sh": ""})


@pytest.mark.parametrize(("options", "after"), [({}, f"\n{HINT}\n"), ({"hints": False}, "")])
def test_observations_have_them_and_the_workspace_does_not(hinted, make_env, options, after):
    env = make_env(hinted, **options)
    first, second = env.reset(seed=0)[0], env.step("ls -A")[0]
    assert first["instruction"] == second["instruction"] == f"Make it work.\n{after}"
    assert second["stdout"] == "code.sh\n"


def test_they_are_part_of_the_hash_and_a_blank_file_tells_nothing(hinted):
    before = task_hash(load(hinted))
    (hinted / "hints.md").write_text(" \n")
    assert task_hash(load(hinted)) != before
    assert load(hinted).told(hints=True) == "Make it work.\n"


@pytest.mark.parametrize("hints", [True, False])
def test_the_export_to_harbor(hinted, tmp_path, hints):
    [folder] = export_harbor([hinted], tmp_path / "out", hints=hints).folders
    holders = [file.name for file in folder.rglob("*") if file.is_file() and HINT.encode() in file.read_bytes()]
    assert holders == ["instruction.md"] * hints


def test_the_flag_of_a_served_episode(hinted, tmp_path):
    async def play(client):
        first = await client.call_tool("shell", {"command": "true"})
        return [HINT in text for text in (client.instructions, first.content[0].text)]

    assert route.with_mcp_client(play, hinted, "--out", tmp_path / "with") == [True, True]
    assert route.with_mcp_client(play, hinted, "--out", tmp_path / "without", "--no-hints") == [False, False]


def test_a_task_that_hands_the_file_over_as_an_asset_still_does(make_task, make_env):
    folder = make_task('format = 1\n[[assets]]\npath = "hints.md"', {"hints.md": HINT})
    env = make_env(folder, reward="final")
    assert HINT not in env.reset()[0]["instruction"]
    assert env.unwrapped.read_file("/assets/hints.md") == HINT.encode()

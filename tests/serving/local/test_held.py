import io
import sys

import pytest

from envdeploy.cli import main
from envdeploy.errors import EnvDeployError, SetupError, UsageError
from envdeploy.rollouts.running.driven import ENDED, FAULTED
from envdeploy.serving.held import _socket_path, start_held, step_held
from tests import dialogue
from tests.faulty_task import HIDDEN, write_faulty
from tests.serving.local import route
from tests.toy_task import CONFIGURE, DOWNLOAD, MEND
from tests.waiting import wait_until


def start(task, out, idle_seconds=120, **options):
    return start_held({"task": str(task), "seed": 0, "agent": "a", "out": str(out), "options": options}, idle_seconds)


def test_each_step_is_a_command(toy, tmp_path):
    assert route.shell(toy, [f"{CONFIGURE}; {MEND}"], 3, tmp_path) == 0.75


def test_only_observations_are_seen_until_the_limit(toy, tmp_path):
    name, prompt = start(toy, tmp_path, max_steps=2)
    assert "You are in /workspace. You have 2 steps, and long output is cut" in prompt
    assert _socket_path(name).parent.stat().st_mode & 0o077 == 0
    first = route.envdeploy("step", name, f"{DOWNLOAD}; cd /tmp; printf 'a\\tb'; false")
    assert (first.returncode, first.stdout, first.stderr) == (0, "a\tb\n[exit code 1, in /tmp, 1 steps left]\n", "")
    assert step_held(name, "pwd").startswith(f"/tmp\n[exit code 0, in /tmp, 0 steps left]\n{ENDED}")
    with pytest.raises(UsageError, match=f"No episode {name}"):
        step_held(name, "pwd")
    episode = route.stored(tmp_path)
    assert (episode.ending, episode.score, episode.prompt) == ("limit", 0.25, prompt)


def test_a_command_is_answered_awaited_and_interrupted_in_later_steps(toy, tmp_path, capsys):
    def step(action):
        with pytest.raises(SystemExit) as ended:
            main(["step", name, action])
        assert not ended.value.code, capsys.readouterr().err
        return capsys.readouterr().out

    name = route.envdeploy("start", toy, "--out", tmp_path, "--idle-seconds=120", *dialogue.FLAGS).stdout.split()[1]
    dialogue.play(step)
    assert route.stored(tmp_path).score == 1


def test_an_action_is_one_argument_and_may_begin_with_a_dash(toy, tmp_path, capsys, monkeypatch):
    name, _ = start(toy, tmp_path, max_steps=2)
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n"))
    diff = "--- /dev/null\n+++ b/mode.txt\n@@ -0,0 +1 @@\n+fast\n"
    for words, status, said in (
        (["ls", "-l"], 2, "one argument, not 2"),
        ([], 2, "no action"),
        ([diff], 0, "[exit code 0"),
        (["--", "cat mode.txt"], 0, "fast\n"),
    ):
        with pytest.raises(SystemExit) as ended:
            main(["step", name, *words])
        assert ended.value.code == status and said in "".join(capsys.readouterr())


def test_an_idle_episode_ends_and_is_stored(toy, tmp_path):
    name, _ = start(toy, tmp_path, idle_seconds=0.1)
    wait_until(lambda: not list(_socket_path(name).parent.glob(f"{name}.*")))
    assert route.stored(tmp_path).ending == "unfinished"


def test_a_fault_quotes_nothing(tmp_path):
    name, _ = start(write_faulty(tmp_path), tmp_path / "out")
    with pytest.raises(EnvDeployError) as raised:
        step_held(name, "submit")
    assert str(raised.value) == FAULTED and HIDDEN in route.stored(tmp_path / "out").fault


def test_bad_input_is_named(tmp_path):
    with pytest.raises(UsageError, match="Did you mean emcee"):
        start("emce", tmp_path)
    with pytest.raises(UsageError, match="not an episode's id"):
        step_held("ls", "submit")


def test_a_folder_that_others_can_enter_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_SCRATCH", str(tmp_path))
    _socket_path("0" * 8).parent.chmod(0o755)
    with pytest.raises(SetupError, match="not private"):
        step_held("0" * 8, "ls")

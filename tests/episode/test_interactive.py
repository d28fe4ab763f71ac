"""With `interactive`, a command outlasts its step, and can be awaited, answered and interrupted."""

import pytest

import envdeploy
from envdeploy.rollouts.export.dockerfile import export_dockerfiles
from envdeploy.rollouts.storage.store import read_episodes
from envdeploy.rollouts.storage.wrapper import Record
from tests.episode.terminal import REMEMBER, Terminal
from tests.toy_task import CONFIGURE, DOWNLOAD, MEND

pytestmark = pytest.mark.timeout(180)

ASKING, RUNNING = "envdeploy: The command is waiting for input", "envdeploy: The command is still running"
GATE = "until [ -e /workspace/go ]; do sleep 0.02; done"
OPEN = "*** Begin Patch\n*** Add File: go\n+\n*** End Patch"
C_PROMPT = r"""echo '#include <stdio.h>
int main() { char name[9]; printf("Name? "); scanf("%8s", name); printf("hi %s\n", name); }' | cc -xc -o /tmp/ask -"""


@pytest.fixture(scope="module")
def terminals(toy, backend):
    made = {seconds: Terminal(toy, backend, seconds, interactive=True).reset() for seconds in (0.3, 60)}
    yield made
    for terminal in made.values():
        terminal.env.close()


@pytest.fixture
def hasty(terminals):
    return terminals[0.3].reset()


@pytest.fixture
def patient(terminals):
    return terminals[60]


def to_the_end(terminal, action):
    seen = terminal(action)
    stdout = seen["stdout"]
    while RUNNING in seen["stderr"]:
        seen = terminal("wait")
        stdout += seen["stdout"]
    return stdout, seen["exit_code"]


def test_a_long_command_goes_on_through_waits_patches_and_checks(hasty):
    seen = hasty(f"echo one; {GATE}; echo two; cd /tmp; export A=1; (exit 3)")
    assert (seen["stdout"], seen["exit_code"], seen["timed_out"]) == ("one\n", 124, True) and RUNNING in seen["stderr"]
    assert hasty("wait")["timed_out"] and hasty("")["timed_out"]
    hasty.env.unwrapped.verify()
    hasty(OPEN)
    assert to_the_end(hasty, "wait") == ("two\n", 3)
    assert to_the_end(hasty, "echo $? $A $PWD") == ("3 1 /tmp\n", 0)


@pytest.mark.parametrize(
    "command",
    [
        "read -p 'Name? ' name; echo hi $name",
        """bash -c 'IFS= read -rp "Name? " name; echo hi $name'""",
        """python3 -Sc 'print("hi", input("Name? "))'""",
        f"{C_PROMPT}; /tmp/ask",
    ],
    ids=["builtin", "script", "python", "c"],
)
def test_a_prompt_is_shown_at_once_and_answered(patient, command):
    seen = patient(command)
    assert (seen["exit_code"], seen["timed_out"]) == (124, False)
    assert ASKING in seen["stderr"] and "Name? " in seen["stdout"] + seen["stderr"]
    assert patient.result("ada") == ("hi ada\n", "", 0)


def test_input_is_text_until_it_is_ended(patient):
    patient("cat >/tmp/typed", "it's $(false) é\nsecond\n", "Enter")
    assert "longer than 4096 bytes" in patient("x" * 5000)["stderr"]
    assert patient.result("C-d") == ("", "", 0)
    assert patient.result("x=$(sleep 0.1); cat /tmp/typed") == ("it's $(false) é\nsecond\n\n", "", 0)


def test_input_that_nobody_reads_is_never_run(hasty):
    hasty(GATE, "touch first")
    assert "has not read your last input" in hasty("touch second")["stderr"]
    hasty(OPEN)
    while RUNNING in (stderr := hasty("wait")["stderr"]):
        pass
    assert "without reading all of your input" in stderr
    assert to_the_end(hasty, "echo [fs]*") == ("[fs]*\n", 0)


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("read", ""),
        ("while :; do cat; done", ""),
        ("python3 -Sc 'try: input()\nexcept KeyboardInterrupt: print(\"saved\")'", "saved\n"),
        pytest.param("sh -c \"trap '' INT; cat\"", "", marks=pytest.mark.slow_on_docker),
    ],
)
def test_an_interrupt_ends_the_command_and_keeps_the_shell_and_its_jobs(patient, command, printed):
    patient(f"{REMEMBER}; sleep 800 & until pgrep sleep; do :; done", f"{command}; echo late")
    stdout, _, code = patient.result("C-c")
    assert (stdout, code) == (printed, 130)
    assert patient("echo $local_too $(pgrep -c sleep) $(pgrep -c cat); kill $!; wait")["stdout"] == "1 1 0\n"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["read", "sleep 900 & read"])
def test_no_interrupt_of_a_builtin_costs_the_shell(patient, command):
    patient.reset()("kept=1; sleep 800 &")
    for _ in range(200):
        patient(f"{command}; echo late")
        assert patient.result("C-c")[::2] == ("", 130)
    assert patient("echo $kept")["stdout"] == "1\n"
    patient.reset()


def test_a_busy_loop_is_interrupted(hasty):
    hasty("kept=1; while :; do :; done")
    assert hasty("C-c")["exit_code"] == 130
    assert to_the_end(hasty, "echo $kept") == ("1\n", 0)


def test_a_reply_may_end_the_shell(patient):
    assert patient("export A=1; read code; exit $code", "7")["exit_code"] == 7
    assert patient("echo $A; read -p more")["stdout"] == "1\n"
    patient("Enter")


@pytest.mark.slow_on_docker
def test_a_fork_is_told_that_the_command_stayed_behind(patient):
    patient("touch /tmp/changed; read line; echo got $line")
    with patient.env.unwrapped.fork() as fork:
        seen = fork.step("echo ran")[0]
        assert (seen["stdout"], seen["exit_code"]) == ("", 137) and "no longer runs" in seen["stderr"]
        assert fork.step("echo ran")[0]["stdout"] == "ran\n"
    assert patient("it")["stdout"] == "got it\n"


@pytest.mark.slow_on_docker
def test_a_running_command_earns_rewards_and_uses_up_the_episodes_time(make_env, toy, backend):
    env = make_env(toy, backend=backend, interactive=True, command_timeout=1, max_seconds=2.9)
    env.reset()
    assert env.step(f"{CONFIGURE}; read")[1] == 0.25
    env.step("Enter")
    endings = [env.step(action)[3] for action in ("sleep 900", "wait", "wait")]
    assert endings == [False, False, True]


def test_a_stored_episode_replays_its_answers(make_env, toy, tmp_path):
    with Record(make_env(toy, reward="final", interactive=True), tmp_path / "run") as env:
        env.reset()
        for action in ("cat >mode.txt", "fast", "C-d", "cat", "C-c", f"{DOWNLOAD}; {MEND}; read", "submit"):
            env.step(action)
    ((_, episode),) = stored = list(read_episodes([tmp_path / "run"]))
    assert episode.success and episode.provenance.options["interactive"]
    export_dockerfiles(stored, tmp_path / "out")
    with envdeploy.DeployEnv(toy, reward="final") as plain:
        plain.reset()
        for script in sorted((tmp_path / "out/deployment/replay/steps").glob("*.sh")):
            assert "not found" not in plain.step(script.read_text())[0]["stderr"]
        assert plain.step("submit")[4]["success"]

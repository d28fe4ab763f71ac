"""A command that never ends is stopped, and its directory, exports and background jobs are kept."""

import pytest

from tests.episode.terminal import REMEMBER, Terminal
from tests.toy_task import FILES, TOML

pytestmark = pytest.mark.timeout(120)


@pytest.fixture(scope="module")
def terminal(toy, backend):
    made = Terminal(toy, backend, 60)
    yield made
    made.env.close()


@pytest.fixture
def fresh(terminal):
    return terminal.reset()


# These end at the time limit, and the very same shell goes on.
ENDLESS = [
    "sleep 900; echo late",
    "sleep 900 | cat | sleep 900",
    "(trap '' INT TERM HUP; setsid sleep 900 & (sleep 900 &); sleep 900)",
    "while :; do :; done",
    "x=$(sleep 900)",
    "while :; do sleep 900; done",
    "f() { while :; do echo spam; done; }; f",
    "sleep 900 & wait",
    "trap '' INT; while :; do :; done",
    "trap 'echo caught' INT TERM; sleep 900",
    "kill -STOP $$",
    "sh -c 'kill -STOP $$; sleep 900'",
    "set -m; sleep 900",
    "exec >&- 2>&-; sleep 900",
    "cat /dev/zero",
]
# These may cost the shell, but not its directory and exports.
DEAF = [
    "trap '' {1..64}; while :; do :; done",
    "exec sleep 900",
    "trap 'sleep 900' EXIT; exit",
    "set -e; sleep 900",
    "mkfifo /tmp/pipe; read </tmp/pipe",
]


@pytest.mark.parametrize("command", ENDLESS[:4])
def test_the_time_limit(fresh, command):
    assert_stopped(fresh, command)


@pytest.mark.slow_on_docker
@pytest.mark.parametrize("command", ENDLESS[4:] + DEAF)
def test_the_time_limit_holds_against_anything(fresh, command):
    assert_stopped(fresh, command)


def assert_stopped(fresh, command):
    fresh(REMEMBER, "while :; do sleep 800; done & until pgrep -x sleep; do :; done")
    seen = fresh.within(0.4, f"echo early; {command}")
    assert (seen["exit_code"], seen["timed_out"]) == (124, True)
    assert seen["stdout"].startswith("early\n") and "late" not in seen["stdout"]
    assert "time limit" in seen["stderr"]
    assert fresh("echo $KEPT $PWD; ps -C sleep -o args=")["stdout"] == "41 /tmp\nsleep 800\n"
    if command in ENDLESS:
        assert fresh.result("echo $local_too") == ("1\n", "", 0)


def test_what_a_command_set_before_its_time_ran_out_is_kept(fresh):
    assert fresh.within(0.4, "cd /usr; export A=1; sleep 900")["cwd"] == "/usr"
    fresh.within(0.4, "while :; do :; done")
    assert fresh("echo $A $?")["stdout"] == "1 124\n"


# So many mappings make each fork of this process take long, and its end too.
HEAVY = "import mmap, os; held = [mmap.mmap(-1, 1) for _ in range(30000)]"


def test_the_killed_processes_are_gone_when_the_step_returns(make_task, backend):
    # Near the limit of processes no buffers are flushed, which would give them the time to end.
    crowded = Terminal(make_task(f"{TOML}[limits]\nprocesses = 40\n", FILES), backend, 60)
    heavy = f'{HEAVY}; os.fork(); os.fork(); os.write(1, b"ready"); os.read(os.pipe()[0], 1)'
    command = f"(python3 -Sc '{heavy}' &); (for i in {{1..26}}; do sleep 900 & done); sleep 900"
    with crowded.reset().env:
        assert any("ready" in crowded.within(seconds, command)["stdout"] for seconds in (1, 4, 16))
        assert crowded("cd /proc; p=([0-9]*); echo ${#p[@]}")["stdout"] == "2\n"


def test_a_job_that_is_forking_goes_on(fresh):
    forking = f'{HEAVY}; open("/tmp/ready", "w")\nwhile os.fork(): os.wait()\nos._exit(0)'
    fresh(f"python3 -Sc '{forking}' & until [[ -e /tmp/ready ]]; do sleep 0.02; done")
    for _ in range(5):
        assert fresh.within(0.05, "sleep 900")["timed_out"]
    assert "T" not in fresh("ps -eo stat=")["stdout"]

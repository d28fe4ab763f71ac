"""A failure that the sandbox causes names its cause, and loses no output."""

import pytest

from tests.episode.terminal import Terminal
from tests.toy_task import FILES, TOML, write_task

pytestmark = pytest.mark.timeout(300)

STUCK = r"""#include <stdio.h>
#include <unistd.h>
int main(int count, char **words) { printf("epoch 2\nepoch 1\n"); while (count > 1); pause(); }
"""
MAPPED = """python3 -Sc '
import mmap, os
file = os.open("/dev/shm/block", os.O_RDWR | os.O_CREAT)
{}
os.truncate(file, 8 << 20)
mmap.mmap(file, 0).write(bytes(8 << 20))'"""
CLOSED = "envdeploy: Outside hosts cannot be reached from this sandbox"


@pytest.fixture(scope="module")
def terminal(tmp_path_factory, backend):
    toml = 'allow_hosts = ["data.invalid"]\n' + TOML.replace('"none"', '"packages"') + "[limits]\nshm_mb = 2\n"
    made = Terminal(write_task(tmp_path_factory.mktemp("task"), toml, FILES), backend, 60).reset()
    yield made
    made.env.close()


@pytest.fixture(scope="module")
def hasty(tmp_path_factory, backend):
    files = FILES | {"source/stuck.c": STUCK, "prepare.sh": "cc -o stuck stuck.c; cc -static -o static stuck.c"}
    made = Terminal(write_task(tmp_path_factory.mktemp("task"), TOML, files), backend, 0.5).reset()
    yield made
    made.env.close()


@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("head -c 8M /dev/zero >/dev/shm/block", "is full"),
        (MAPPED.format(""), "is full"),
        (MAPPED.format('os.unlink("/dev/shm/block")'), "may have been full"),
        (f"({MAPPED.format('')}) 2>/dev/null", "is full"),
    ],
    ids=["written", "mapped", "freed at death", "silent"],
)
def test_a_full_shm_is_named(terminal, command, note):
    stderr = terminal("rm -f /dev/shm/block", command)["stderr"]
    assert f"envdeploy: /dev/shm {note}" in stderr and "2 MB" in stderr


@pytest.mark.parametrize("command", ["echo >/dev/full", "echo could not resolve dependencies; false"])
def test_other_failures_get_no_note(terminal, command):
    assert "envdeploy" not in terminal("rm -f /dev/shm/block", command)["stderr"]


@pytest.mark.parametrize(
    "command",
    [
        "git clone git://code.invalid/paper.git",
        "curl -sS --noproxy '*' https://code.invalid",
        """python3 -Sc 'import socket; socket.create_connection(("code.invalid", 80))' 2>&1 | tail -n 1""",
    ],
)
def test_a_client_that_skips_the_proxy_is_told_of_closed_hosts(terminal, command):
    stderr = terminal(command)["stderr"]
    assert stderr.count(CLOSED) == 1 and "data.invalid" in stderr


def test_a_sandbox_without_a_network_says_so(make_env, toy):
    env = make_env(toy, reward="final")
    env.reset()
    assert f"{CLOSED}, which has no network" in env.step("git clone https://code.invalid/paper")[0]["stderr"]


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["native"])
def test_maven_and_node_are_told_of_closed_hosts(toy, backend, make_env):
    env = make_env(toy, backend=backend, reward="final", network="packages")
    env.reset()
    assert env.step("apt-get install -y -qq maven nodejs")[0]["exit_code"] == 0
    mirror = "<mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://code.invalid</url></mirror>"
    env.step(f"echo '<settings><mirrors>{mirror}</mirrors></settings>' >settings.xml")
    for command in ("mvn -B -s settings.xml a.b:c:1:d", """node -e 'fetch("https://code.invalid")'"""):
        assert CLOSED in env.step(command)[0]["stderr"], command


@pytest.mark.slow_on_docker
@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("./stuck", "epoch 2\nepoch 1\n"),
        ("./static busy", "epoch 2\nepoch 1\n"),
        ("sh -c './stuck | grep epoch | sort; echo late'", "epoch 1\nepoch 2\n"),
        ("yes | ./stuck | tail -n 1", "epoch 1\n"),
        ("(echo one; sleep 900) | sed s/one/two/ | tee log", "two\n"),
    ],
)
def test_buffered_output_outlives_the_time_limit(hasty, command, printed):
    seen = hasty(f"{command}; echo late")
    assert (seen["stdout"], seen["exit_code"]) == (printed, 124)
    assert hasty("set -- /proc/[0-9]*; echo $#")["stdout"] == "2\n"


@pytest.mark.slow_on_docker
def test_a_log_file_gets_its_buffered_end(hasty):
    hasty("./stuck >log")
    assert hasty.env.unwrapped.read_file("log") == b"epoch 2\nepoch 1\n"

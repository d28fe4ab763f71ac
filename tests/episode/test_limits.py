"""Hitting a limit is an observation that names it, and other episodes go on."""

import psutil
import pytest

from envdeploy.sandbox.backends import get_backend
from tests.toy_task import CONFIGURE, FILES, TOML


@pytest.fixture
def limited(make_env, make_task, backend):
    def make(limit, name, **options):
        if name in get_backend(backend).unenforced():
            pytest.skip(f"this machine cannot enforce {name}")
        env = make_env(make_task(f"{TOML}[limits]\n{limit}\n", FILES), backend=backend, reward="final", **options)
        env.reset()
        return env

    return make


def assert_recovers(env):
    assert env.step(CONFIGURE)[0]["exit_code"] == 0
    info = env.step("submit")[4]
    assert (info["fault"], info["score"]) == ("", 0.25)


@pytest.mark.parametrize("hog", ["python3 -c 'b\"x\" * 2**30'", "x=x; while :; do x=$x$x; done"])
def test_memory(limited, hog):
    env, neighbour = limited("memory_mb = 100", "memory"), limited("memory_mb = 100", "memory")
    neighbour.step("sleep 600 &")
    observation = env.step(hog)[0]
    assert observation["exit_code"] == 137
    assert "memory limit of 100 MB" in observation["stderr"]
    assert neighbour.step("pgrep -c sleep")[0]["stdout"] == "1\n"
    assert_recovers(env)


def test_memory_that_no_process_holds(limited):
    env = limited("memory_mb = 50", "memory", command_timeout=20)
    observation, *_, info = env.step("cat /dev/zero >/dev/shm/fill")
    assert ("memory limit of 50 MB" in observation["stderr"], info["fault"]) == (True, "")
    assert env.step("rm -f /dev/shm/fill")[4]["fault"] == ""
    assert env.step("submit")[4]["fault"] == ""


def test_a_fork_bomb(limited):
    env = limited("processes = 40", "processes", command_timeout=2)
    observation = env.step("bash -c 'b() { b | b & }; b; while :; do :; done'")[0]
    assert "limit of 40 processes" in observation["stderr"]
    assert env.step("ps -eo ppid=")[0]["stdout"].split() == ["0", "1", env.step("echo $$")[0]["stdout"].strip()]
    assert_recovers(env)


def test_cpu(limited):
    env = limited("cpus = 0.1", "cpus")
    spin = "w, c = t.time(), t.process_time()\nwhile t.process_time() < c + 0.2: pass\nprint(t.time() - w)"
    assert float(env.step(f"python3 -S -c 'import time as t\n{spin}'")[0]["stdout"]) > 1


@pytest.mark.parametrize(
    "filler", ["cat /dev/zero >big0", "for ((i = 0; i < 900; i++)); do head -c 5M /dev/zero >big$i; sleep 0.01; done"]
)
def test_disk(limited, filler):
    env = limited("disk_mb = 30", "disk")
    observation = env.step(filler)[0]
    assert "disk limit of 30 MB" in observation["stderr"]
    assert int(env.step("du -sm . | cut -f1")[0]["stdout"]) < 2000
    assert env.step("rm big*")[0]["exit_code"] == 0
    assert_recovers(env)


def test_a_check_is_not_blamed_for_the_agents_disk_use(make_env, make_task):
    toml = TOML.replace("sh /verifier/mode.sh", "sleep 0.4; sh /verifier/mode.sh")
    env = make_env(make_task(f"{toml}[limits]\ndisk_mb = 20\n", FILES))
    env.reset()
    assert env.step(f"{CONFIGURE}; for i in 1 2; do head -c 12M /dev/zero >big$i; done")[4]["score"] == 0.25
    assert env.step("rm big*; head -c 5M /dev/zero >small")[4]["score"] == 0.25


@pytest.mark.slow
def test_host_memory_stays_flat_under_2_gb_of_output(make_env, toy, backend):
    env = make_env(toy, backend=backend, reward="final")
    env.reset()
    env.step("seq 100000")
    before = psutil.Process().memory_info().rss
    stdout = env.step("echo first; head -c 2G /dev/zero | tr '\\0' x; echo; echo last")[0]["stdout"]
    assert (stdout[:6], stdout[-6:]) == ("first\n", "\nlast\n")
    assert psutil.Process().memory_info().rss - before < 30 << 20


@pytest.mark.slow
def test_200000_files_give_a_bounded_tree(make_env, toy, backend):
    env = make_env(toy, backend=backend, reward="final")
    env.reset()
    links = "python3 -c \"import os; [os.link(f'f{n % 4}', str(n)) for n in range(200000)]\""
    tree = env.step(f"touch f0 f1 f2 f3; {links}")[0]["file_tree"]
    assert len(tree) < 4100
    assert tree.endswith("... 199926 more")


def test_an_action_over_4_mb_is_refused_and_one_under_it_runs(make_env, toy, backend):
    env = make_env(toy, backend=backend, reward="final")
    env.reset()
    assert "larger than 4 MB" in env.step("echo " + "x" * (4 << 20))[0]["stderr"]
    assert env.step(f"printf %s {'x' * 4_000_000} | wc -c")[0]["stdout"] == "4000000\n"

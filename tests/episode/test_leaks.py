"""Nothing outlives its owner, and a killed runtime is a fault from which the next reset recovers."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
from pathlib import Path

import docker
import psutil
import pytest

import envdeploy
from envdeploy import sandbox
from envdeploy.sandbox.docker import leftovers
from tests import engine
from tests.conftest import require_backend
from tests.env.test_async_env import is_running
from tests.toy_task import CONFIGURE
from tests.waiting import eventually, wait_until

OWNER = """
import sys, envdeploy
env = envdeploy.DeployEnv(sys.argv[1], backend=sys.argv[2], network="packages", reward="final")
env.reset()
env.step("touch a; setsid nohup sleep 86401 &")
snapshot = env.snapshot()
print(flush=True)
{ending}
"""
ENDINGS = {
    "close": "env.close(); del snapshot; input()",
    "drop": "del env, snapshot; input()",
    "exception": "raise ValueError",
    "SIGINT": "env.step('sleep 86402')",
    "SIGKILL": "env.step('sleep 86402')",
}


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("ENVDEPLOY_SCRATCH", str(folder))
    return folder


def remains(scratch, backend):
    found = [entry.name for entry in scratch.glob("layers/*")]
    if backend == "docker":
        mark = leftovers.owner_name(scratch / "owners" / "x").removesuffix("x")
        with contextlib.closing(docker.from_env()) as client:
            names = [each["Names"][0] for each in client.api.containers(all=True)]
            found += [name for name in names + leftovers.tags(client.api, leftovers.LIVE) if mark in name]
    return found


def assert_gone(left):
    eventually(lambda: not left())
    assert not left()


def alive(processes):
    with contextlib.suppress(psutil.NoSuchProcess):
        return [each.cmdline() for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
    return alive(processes)


def named(text, processes):
    """Those whose command line holds the text. Any of them may have ended since it was listed."""
    return [each for each in processes if any(text in " ".join(words) for words in alive([each]))]


def control_groups(scratch):
    with contextlib.suppress(FileNotFoundError):  # The sandbox that prepared the task may be ending.
        return [Path(line) for record in scratch.glob("owners/*/*.cgroups") for line in record.read_text().split()]
    return control_groups(scratch)


@contextlib.contextmanager
def owner(toy, backend, ending):
    command = [sys.executable, "-c", OWNER.format(ending=ending), toy, backend]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert process.stdout.readline() == b"\n"
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_lives_on(toy, backend, scratch, ending):
    with owner(toy, backend, "input(); " + ENDINGS[ending]) as process:
        # The package cache is nobody's child, and has its own tests.
        children, groups = psutil.Process(process.pid).children(recursive=True), control_groups(scratch)
        assert children
        assert remains(scratch, backend)
        process.stdin.write(b"\n")
        process.stdin.flush()
        if ending.startswith("SIG"):
            wait_until(lambda: is_running("86402"))
            os.killpg(process.pid, getattr(signal, ending))
        assert_gone(lambda: alive(children) + remains(scratch, backend) + [each for each in groups if each.exists()])


def test_clean_removes_a_dead_owners_remains_and_spares_a_live_ones(make_env, toy, backend, scratch):
    env = make_env(toy, backend=backend, reward="final")
    env.reset()
    env.step(CONFIGURE)
    snapshot = env.unwrapped.snapshot()
    ours = set(remains(scratch, backend))
    with owner(toy, backend, "input()") as process:
        children = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGSTOP)
        for child in children:
            child.kill()
    assert set(remains(scratch, backend)) > ours
    assert sandbox.clean()
    assert set(remains(scratch, backend)) == ours
    env.reset(options={"snapshot": snapshot})
    assert env.step("submit")[1] == 0.25


def test_layers_go_with_their_last_user(toy, backend, scratch):
    with envdeploy.DeployEnv(toy, backend=backend, reward="final") as env:
        env.reset()
        env.step(CONFIGURE)
        fork = env.fork()
    assert fork.step("cat mode.txt")[0]["stdout"] == "fast\n"
    fork.close()
    gc.collect()
    assert_gone(lambda: remains(scratch, backend))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_cannot_end_its_parents_episode(make_env, toy):
    env = make_env(toy)
    env.reset()
    if not (child := os.fork()):
        try:
            env.close()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert env.step(CONFIGURE)[1] == 0.25


def assert_fault_then_recovery(env, kill, restore=lambda: None):
    env.reset()
    env.step(CONFIGURE)
    kill()
    _, reward, terminated, truncated, info = env.step("echo hi")
    assert (reward, terminated, truncated, bool(info["fault"])) == (0, False, True, True)
    restore()
    env.reset()
    assert env.step(CONFIGURE)[1] == 0.25


@pytest.mark.parametrize("victim", ["keeper", "bwrap"])
def test_a_killed_native_runtime_is_a_fault(make_env, toy, scratch, victim):
    def kill():
        (keeper,) = named(str(scratch), psutil.Process().children())
        victims = [keeper] if victim == "keeper" else named("bwrap", keeper.children())
        shells = keeper.children(recursive=True)
        for each in victims:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        assert_gone(lambda: alive(shells))

    assert_fault_then_recovery(make_env(toy, backend=require_backend("native")), kill)


@pytest.mark.parametrize("how", ["kill", "remove"])
def test_a_killed_container_is_a_fault(make_env, toy, how):
    env = make_env(toy, backend=require_backend("docker"))

    def kill():
        with contextlib.closing(docker.from_env()) as client:
            container = client.containers.get(env.unwrapped._episode.session.sandbox._container)
            container.kill() if how == "kill" else container.remove(force=True)

    assert_fault_then_recovery(env, kill)


@pytest.mark.slow
@pytest.mark.skipif(not engine.can_start(), reason="starting a Docker engine needs root and dockerd")
def test_a_killed_engine_is_a_fault(toy, monkeypatch):
    with engine.Engine() as own:
        monkeypatch.setenv("DOCKER_HOST", own.host)
        with envdeploy.DeployEnv(toy, backend="docker") as env:
            assert_fault_then_recovery(env, lambda: (own.process.kill(), own.process.wait()), own.start)
            assert_fault_then_recovery(env, lambda: (own.process.kill(), own.process.wait(), own.start()))

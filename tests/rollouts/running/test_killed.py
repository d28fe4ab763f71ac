"""A collector or a worker that is killed loses no finished episode, repeats none, and leaves nothing running."""

import json
import os
import random
import secrets
import signal
import subprocess
import sys
import time

import psutil
import pytest

from envdeploy.rollouts.storage.store import read_episode
from tests.cli.conftest import cli  # noqa: F401
from tests.conftest import require_backend
from tests.distributed.watching import alive
from tests.waiting import wait_until

AGENT = """
import os, pathlib, time

class Agent:
    def __init__(self, marker, folder):
        self.actions = [f"(exec -a {marker} sleep 600) &", "echo fast > mode.txt", "sleep 0.1", "submit"]
        self.folder = pathlib.Path(folder)
        (self.folder / "pids" / str(os.getpid())).touch()

    def reset(self, info):
        pass

    def act(self, observation):
        while (self.folder / "hold").exists() and len(list(self.folder.glob("out/*.json"))) >= 6:
            time.sleep(0.02)
        return self.actions.pop(0)
"""
INTERRUPTED_IN_A_FINALIZER = """
import signal, time, weakref

class Agent:
    def reset(self, info):
        weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
        for _ in range(600):
            time.sleep(0.1)

    def act(self, observation):
        return "submit"
"""


class Run:
    def __init__(self, folder, toy):
        self.out, self.pids, self.marker = folder / "out", folder / "pids", f"job{secrets.token_hex(6)}"
        self.pids.mkdir()
        (folder / "agent.py").write_text(AGENT)
        options = ["--agent-option", f"marker={self.marker}", "--agent-option", f"folder={folder}"]
        self.command = ["run", toy, "--agent", folder / "agent.py", *options, "--out", self.out, "--json"]
        self.finished, self.started = {}, []

    def start(self, *flags):
        """Return once it has stored an episode, or ended."""
        before = len(self.files())
        command = [sys.executable, "-m", "envdeploy", *map(str, [*self.command, *flags])]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.started.append(process)
        wait_until(lambda: len(self.files()) > before or process.poll() is not None, 240)
        return process

    def files(self):
        return list(self.out.glob("*.json"))

    def check(self):
        """Every file is whole, no finished one has changed or gone, and no job of the agent's is left."""
        now = {path.name: path.read_bytes() for path in self.files() if read_episode(path).scored}
        assert now.items() >= self.finished.items()
        self.finished = now
        wait_until(lambda: not any(self.marker in line[:1] for line in command_lines()))

    def complete(self, episodes, *flags):
        out, err = self.start("--episodes", episodes, *flags).communicate(timeout=120)
        assert out, err
        self.check()
        assert [json.loads(out)[key] for key in ("episodes", "faults", "mean_score")] == [episodes, 0, 0.25]
        assert sorted(read_episode(path).provenance.seed for path in self.files()) == list(range(episodes))
        assert not list(self.out.glob(".*.partial"))


def command_lines():
    return [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]


@pytest.fixture
def run(tmp_path, toy):
    made = Run(tmp_path, toy)
    yield made
    for process in made.started:
        process.kill()
        process.communicate()


def kill_collector(run, rounds, *flags):
    chance = random.Random(4)
    for _ in range(rounds):
        process = run.start("--episodes", 1000, *flags)
        time.sleep(chance.uniform(0, 0.4))
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.wait()
        run.check()
        wait_until(lambda family=family: not any(map(alive, family)), 30)
    run.complete(max(read_episode(path).provenance.seed for path in run.files()) + 2, *flags)


def test_the_collector_is_killed(run):
    kill_collector(run, 2)


@pytest.mark.slow
def test_the_collector_on_docker_is_killed(run):
    kill_collector(run, 1, "--backend", require_backend("docker"))


@pytest.mark.slow
def test_the_collector_is_killed_often(run):
    kill_collector(run, 10)


@pytest.mark.slow
def test_the_collector_of_ray_workers_is_killed(run):
    kill_collector(run, 1, "--workers", 4)


def test_a_worker_is_killed(run, tmp_path):
    (tmp_path / "hold").touch()  # Or the run might end before the kill.
    process = run.start("--episodes", 12, "--workers", 3)
    time.sleep(random.Random(5).uniform(0, 0.2))
    worker = int(min(os.listdir(run.pids)))
    assert worker in [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    os.kill(worker, signal.SIGKILL)
    (tmp_path / "hold").unlink()
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    result = json.loads(out)
    assert 1 <= result["faults"] <= 3 and result["episodes"] + result["faults"] == 12 and result["mean_score"] == 0.25
    run.check()
    run.complete(12)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_ctrl_c_is_clean(run, workers):
    process = run.start("--episodes", 1000, "--workers", workers)
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (130, "")
    assert "the same command resumes" in err and "Traceback" not in err
    run.check()


def test_ctrl_c_in_a_finalizer_is_not_lost(cli, toy, tmp_path):  # noqa: F811
    (tmp_path / "agent.py").write_text(INTERRUPTED_IN_A_FINALIZER)
    ran = cli("run", toy, "--agent", tmp_path / "agent.py")
    assert (ran.status, ran.out) == (130, "") and "Interrupted." in ran.err

"""What the package cache saves and costs. Run `python -m tests.benchmarks.cache [TASK] [--only PART]`."""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import pytest

from envdeploy import SetupError, packages
from envdeploy.sandbox.backends import NAMES, get_backend
from tests import toy_task
from tests.benchmarks import installs
from tests.packages.conftest import aim_at
from tests.packages.mocks import Registry, empty_cache_at

LARGE_MB = 500
TARGET_MB_A_SECOND = 200


def make(task, backend, **options):
    return gym.make("envdeploy/Deploy-v0", task=task, backend=backend, reward="final", tokenizer="bytes", **options)


def episode(task, backend):
    """The oracle's time in commands, and what the cache fetched meanwhile."""
    with make(task, backend) as env:
        env.reset(seed=0)
        before, seconds = packages.traffic(), 0
        for action in env.unwrapped.reference():
            *_, info = env.step(action)
            seconds += env.unwrapped.last_step.command_seconds
        after = packages.traffic()
    assert info["score"] == 1, info
    return (
        f"{seconds:.1f} s, {(after.bytes - before.bytes) / 1e6:.1f} MB in {after.requests - before.requests} requests"
    )


def large_file(toy, backend, folder):
    """The median speed at which curl, in a sandbox, gets a file that is in the cache."""
    with Registry() as registry, pytest.MonkeyPatch.context() as patch:
        path = registry.publish("large-1.0.tar.gz", os.urandom(1_000_000) * LARGE_MB)
        aim_at(registry, folder, patch)
        command = "curl -sSf -o /dev/null -w '%{size_download} %{time_total}' http://" + "{}:{}".format(
            *packages.ADDRESS
        )
        with make(toy, backend, network="packages") as env:
            env.reset(seed=0)
            runs = [env.step(command + path)[0]["stdout"].split() for _ in range(6)][1:]
        assert registry.count("/files/large-1.0.tar.gz") == 1
    assert {size for size, _ in runs} == {f"{LARGE_MB}000000"}
    speed = statistics.median(LARGE_MB / float(seconds) for _, seconds in runs)
    return f"{speed:.0f} MB/s" + ("" if speed >= TARGET_MB_A_SECOND else f" (under the target of {TARGET_MB_A_SECOND})")


def resets(toy, backend):
    """Median times of a reset and a first step, with and without the cache, taken in turns."""
    times = {"none": [], "packages": []}
    with make(toy, backend, network="none") as without, make(toy, backend, network="packages") as cached:
        for _ in range(40 if backend == "native" else 10):
            for env, taken in zip((without, cached), times.values(), strict=True):
                start = time.perf_counter()
                env.reset(seed=0)
                env.step("true")
                taken.append(time.perf_counter() - start)
    without, cached = (statistics.median(taken[1:]) * 1000 for taken in times.values())
    return f"{without:.0f} ms", f"{cached:.0f} ms ({cached / without:.2f}x)"


def measure(task, backend, toy, folder):
    packages.clean(caches=True)
    column = {f"`{task}` oracle, {state} cache": episode(task, backend) for state in ("cold", "warm")}
    column[f"A warm {LARGE_MB} MB file"] = large_file(toy, backend, folder)
    rows = [f'Reset and first step, `network="{network}"`' for network in ("none", "packages")]
    return column | dict(zip(rows, resets(toy, backend), strict=True))


def serving(task):
    backends = []
    for name in NAMES:
        try:
            get_backend(name)
        except SetupError as error:
            print(f"Skipping {name}: {error}")
        else:
            backends.append(name)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        toy = toy_task.write_toy(folder / "toy")
        os.environ["ENVDEPLOY_HOME"] = str(empty_cache_at(folder / "home"))
        columns = [measure(task, backend, toy, folder) for backend in backends]
    print(f"| | {' | '.join(backends)} |\n|---|{'---|' * len(backends)}")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", default="node2vec")
    parser.add_argument("--only", choices=("installs", "serving"))
    arguments = parser.parse_args()
    if arguments.only != "serving":
        installs.compare()
        print()
    if arguments.only != "installs":
        serving(arguments.task)
    print(f"\n{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

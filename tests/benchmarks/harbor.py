"""Trials an hour of `harbor run` with its oracle, on our provider and on Harbor's Docker provider.

    python -m tests.engine python -m tests.benchmarks.harbor [--trials N] [--concurrent N]

The task takes no time and its image is ready, so this measures what a provider adds to a trial. Docker needs Compose 2,
as a plugin or as `docker-compose` on PATH, which conda-forge has.
"""

import argparse
import contextlib
import os
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

from envdeploy.sandbox.backends import get_backend
from tests.adapters.harbor.route import PROVIDER, greeting_task, harbor_run, reward
from tests.importers.made_up import small_image, small_root


def works(*command):
    return shutil.which(command[0]) and not subprocess.run(command, capture_output=True).returncode


def require_compose(folder):
    if not works("docker", "compose", "version") and (program := shutil.which("docker-compose")):
        (folder / "cli-plugins").mkdir(parents=True)
        (folder / "cli-plugins/docker-compose").symlink_to(program)
        os.environ["DOCKER_CONFIG"] = str(folder)
    if not (works("docker", "info") and works("docker", "compose", "version")):
        sys.exit("This needs a Docker engine, and Compose 2 as a plugin or as docker-compose on PATH.")


@contextlib.contextmanager
def docker_image():
    tag = f"envdeploy-bench:{secrets.token_hex(4)}"
    subprocess.run(["docker", "import", "-", tag], input=small_root(), stdout=subprocess.DEVNULL, check=True)
    try:
        yield tag
    finally:
        works("docker", "rmi", tag)


def measure(folder, image, provider, options):
    """The cells of a row. Its clock runs from the first trial's start to the last one's end."""
    task = greeting_task(folder / "task", f'docker_image = "{image}"\nworkdir = "/app"')
    counts = ("--n-attempts", options.trials, "--n-concurrent", options.concurrent)
    trials = harbor_run(task, folder / "jobs", *provider, "--agent", "oracle", *counts)
    assert [reward(trial) for trial in trials] == [1] * options.trials
    spans = [
        [datetime.fromisoformat(trial[key]).timestamp() for key in ("started_at", "finished_at")] for trial in trials
    ]
    seconds = max(end for _, end in spans) - min(start for start, _ in spans)
    median = statistics.median(end - start for start, end in spans)
    return f"{3600 * len(trials) / seconds:,.0f} | {median:.2f} s | {os.getloadavg()[0]:.1f}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--concurrent", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        require_compose(root / "settings")
        get_backend("native").pull(archive := small_image(root))
        print(f"{options.trials} trials, {options.concurrent} at once, {len(os.sched_getaffinity(0))} cores\n")
        print("| Provider | Trials an hour | Median trial | Load |\n|---|---|---|---|")
        print(f"| envdeploy | {measure(root / 'native', archive, PROVIDER, options)} |", flush=True)
        with docker_image() as tag:
            print(f"| Docker | {measure(root / 'docker', tag, ('--env', 'docker'), options)} |")


if __name__ == "__main__":
    main()

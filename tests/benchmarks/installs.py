"""Warm installs, here and at the released commit. As a program, this is one round on whichever envdeploy it finds."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import toy_task

TASK = 'format = 1\n[source]\npath = "source"\n[[milestones]]\nname = "done"\nstage = "setup"\nrun = "test -e /done"\n'
PROJECT = '[build-system]\nrequires = ["setuptools", "wheel"]\n[project]\nname = "study"\nversion = "1"\n'
# pip comes first, so that its bytecode is made while the first round lasts.
COMMANDS = (
    "pip install numpy scipy",
    "pip install .",
    "python -m venv /opt/venv",
    "apt-get update && apt-get install -y libgsl-dev",
    "micromamba create -y -n study python=3.9 numpy",
    "conda create -y -n study python=3.9 numpy",
)
ROUNDS = 2


def one_round(task):
    """Each command's seconds in a fresh episode: by the clock, and of CPU."""
    import gymnasium as gym

    import envdeploy  # noqa: F401

    times = {}
    with gym.make("envdeploy/Deploy-v0", task=task, reward="final", tokenizer="bytes") as env:
        for command in COMMANDS:
            env.reset(seed=0)
            start = time.perf_counter()
            seen = env.step(f"TIMEFORMAT='%U %S'; {{ time {{ {command}; }} 2>&1; }} 2>/tmp/time")[0]
            seconds = time.perf_counter() - start
            assert seen["exit_code"] == 0, seen["stdout"] + seen["stderr"]
            times[command] = seconds, sum(map(float, env.step("cat /tmp/time")[0]["stdout"].split()))
    return times


def compare():
    """Prints the table. The two commits take turns, after a round each that warms their caches."""
    from tests.benchmarks.released import COMMIT, current_checkout, released_checkout

    checkouts, rounds = (released_checkout(), current_checkout()), ([], [])
    with tempfile.TemporaryDirectory() as folder:
        task = toy_task.write_task(Path(folder, "installs"), TASK, {"source/pyproject.toml": PROJECT})
        for _ in range(1 + ROUNDS):
            for checkout, results in zip(checkouts, rounds, strict=True):
                command = [*checkout.python, __file__, task]
                done = subprocess.run(command, env=checkout.variables, stdout=subprocess.PIPE, check=True)
                results.append(json.loads(done.stdout))
    print(f"| Warm, in seconds (of CPU) | {COMMIT} | Now | Times as fast |\n|---|---|---|---|")
    for command in COMMANDS:
        then, now = (
            [statistics.mean(each[command][clock] for each in results[1:]) for clock in (0, 1)] for results in rounds
        )
        cells = then, now, [before / after for before, after in zip(then, now, strict=True)]
        print(f"| `{command}` | " + " | ".join(f"{wall:.1f} ({cpu:.1f})" for wall, cpu in cells) + " |")


if __name__ == "__main__":
    print(json.dumps(one_round(sys.argv[1])))

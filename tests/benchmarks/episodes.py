"""Export and report on 1,000 and on 10,000 episodes, and the time that a browser needs for the page.

    python -m tests.benchmarks.episodes

The episodes are made up: 25 tasks, groups of four, 12 steps each, 1 kB of log-like output a step.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from envdeploy.rollouts.storage.atif import to_atif
from tests.rollouts.made_up import episode, step, submit
from tests.rollouts.report import browser

SIZES = (10, 1_000, 10_000)
COMMANDS = {
    "report": ["report", "--out", "report.html"],
    "export sft (JSONL)": ["export", "--format", "sft", "--out", "sft.jsonl"],
    "export sft (Parquet)": ["export", "--format", "sft", "--out", "sft.parquet"],
    "export dpo (JSONL)": ["export", "--format", "dpo", "--out", "dpo.jsonl"],
}


def fill(folder, count):
    chance = random.Random(0)
    folder.mkdir(parents=True)

    def log():
        numbers = (chance.getrandbits(30) for _ in range(16))
        return "".join(f"Collecting package{n % 500} (from -r requirements.txt) {n:x}.whl\n" for n in numbers)

    for number in range(count):
        steps = [step(f"pip install {chance.randrange(2)}", output=log()) for _ in range(11)]
        made = episode(*steps, submit(chance.choice((0, 0.5, 1))), task=f"t{number // 4 % 25}", seed=number // 100)
        (folder / f"{number}.json").write_text(json.dumps(to_atif(made)))


def measure(arguments, folder):
    """Seconds of CPU, and peak memory in MB."""
    command = [sys.executable, "-m", "envdeploy", *arguments, "episodes"]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def opening_seconds(page):
    began = time.monotonic()
    browser.chromium(page.as_uri(), f"--screenshot={page.with_suffix('.png')}")
    return time.monotonic() - began


def main():
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(size)) for size in SIZES]
        for size, folder in zip(SIZES, folders, strict=True):
            fill(folder / "episodes", size)
        print(f"| | {' | '.join(f'{size:,} episodes' for size in SIZES)} |\n|---|---|---|---|")
        for name, arguments in COMMANDS.items():
            cells = ["{:.1f} s, {:.0f} MB".format(*measure(arguments, folder)) for folder in folders]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
        pages = [folder / "report.html" for folder in folders]
        print(f"| the page's size | {' | '.join(f'{page.stat().st_size / 1e6:.2f} MB' for page in pages)} |")
        if browser.PROGRAM:
            rounds = [[opening_seconds(page) for page in pages] for _ in range(3)]
            cells = [f"{min(times):.1f} s" for times in zip(*rounds, strict=True)]
            print(f"| Chromium: start, load it all, draw, exit | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

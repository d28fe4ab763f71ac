"""Oracle episodes at 12 envs a core, while other processes keep every core busy: `make load`.

Exits 1 unless each one scores 1.
"""

import argparse
import collections
import contextlib
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from envdeploy import DeployEnv, Submit


def play(task, backend, seed):
    with DeployEnv(task, backend=backend, tokenizer="bytes") as env:
        env.reset(seed=seed)
        for action in [*env.reference(), Submit()]:
            *_, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                return info["score"], info["fault"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", default="picosat")
    parser.add_argument("--backend", default="native")
    parser.add_argument("--episodes", type=int, default=200)
    options, cores, started = parser.parse_args(), len(os.sched_getaffinity(0)), time.monotonic()
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(12 * cores) as pool:
        for _ in range(cores):
            stack.callback(stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"])).kill)
        ends = pool.map(lambda seed: play(options.task, options.backend, seed), range(options.episodes))
        counts = collections.Counter(ends)
    print(f"{options.task}, {12 * cores} envs at once, {time.monotonic() - started:.0f} s")
    for (score, fault), count in counts.most_common():
        print(f"{count} scored {score:g} {fault}")
    sys.exit(set(counts) != {(1, "")})

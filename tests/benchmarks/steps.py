"""What a step costs that changes nothing of note, and a reset to a certified variant: `make bench-steps`.

All is native, with dense rewards, and timed through the public API. Each figure is a median, and those that are
compared are taken in turns. The first run also deploys the tasks and certifies the variants, which takes minutes.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import envdeploy
from tests.toy_task import write_task

ROUNDS = 7
# A check that does nothing, so that it cannot hide what it costs to follow the files.
EMPTY_CHECK = 'format = 1\n[[milestones]]\nname = "nothing"\nstage = "setup"\nrun = ":"\n'
MANY_FOLDERS = "for d in {1..200}; do mkdir -p /opt/many/$d/{1..99}; done"
# The task and the seeds for each value of breakage_kinds.
VARIANTS = {"train": ("emcee", (0, 1, 2)), "hard": ("tree-puzzle", (3,))}
_numbers = itertools.count()


def new_env(task, **options):
    return envdeploy.DeployEnv(task, backend="native", tokenizer="bytes", max_steps=10_000, **options)


def step(env, command):
    observation, *_, info = env.step(command.replace("NEW", f"scratch{next(_numbers)}"))
    assert (observation["exit_code"], info["fault"]) == (0, ""), (observation["stderr"], info["fault"])
    return info


def in_turns(actions, rounds):
    """The median of each, in milliseconds."""
    times = [[] for _ in actions]
    for _ in range(rounds):
        for taken, action in zip(times, actions, strict=True):
            started = time.perf_counter()
            action()
            taken.append(time.perf_counter() - started)
    return [1000 * statistics.median(taken) for taken in times]


def row(title, figure, target):
    print(f"| {title} | {figure} | {target} |", flush=True)


def unread_writes(task):
    with new_env(task) as env:
        env.reset(seed=0)
        assert step(env, env.reference()[0])["success"], env.verdict
        places = {"in /tmp": "echo note >/tmp/NEW.txt", "in the workspace": "echo note >NEW.txt"}
        writes = [lambda command=command: step(env, command) for command in places.values()]
        full, *costs = in_turns([env.verify, *writes], ROUNDS)
        assert env.verdict.success, env.verdict
    row(f"A full check of `{task}`", f"{full:.0f} ms", "")
    for place, cost in zip(places, costs, strict=True):
        row(f"A step that writes a scratch file {place}", f"{cost:.1f} ms, {cost / full:.1%} of that", "under 5%")


def many_folders():
    with tempfile.TemporaryDirectory() as folder, new_env(write_task(Path(folder), EMPTY_CHECK)) as env:
        env.reset(seed=0)
        step(env, MANY_FOLDERS)
        write, mkdir = in_turns([lambda: step(env, "touch NEW"), lambda: step(env, "mkdir NEW")], 3 * ROUNDS)
    row("With 20,000 folders installed: a plain write", f"{write:.1f} ms", "")
    row("`mkdir`", f"{mkdir:.1f} ms, {mkdir / write:.1f} times that", "under 2 times")


def reset_to_variant(task, kinds, seed):
    with new_env(task, breakages=1, breakage_kinds=kinds) as env:
        started = time.perf_counter()
        env.reset(seed=seed)
        return time.perf_counter() - started, env.variant.kinds[0]


def certified_variants(kinds):
    task, seeds = VARIANTS[kinds]
    for seed in seeds:
        _, kind = reset_to_variant(*(variant := (task, kinds, seed)))
        here = statistics.median(reset_to_variant(*variant)[0] for _ in range(3))
        code = f"from tests.benchmarks.steps import reset_to_variant; print(reset_to_variant{variant}[0])"
        apart = float(subprocess.check_output([sys.executable, "-c", code]))
        figure = f"{here:.2f} s, and {apart:.2f} s in a new process"
        row(f"A new env's reset to a certified `{kind}` of `{task}`", figure, "under 1 s")


def main():
    parts = {
        "writes": lambda: unread_writes("emcee"),
        "folders": many_folders,
        **{kinds: lambda kinds=kinds: certified_variants(kinds) for kinds in VARIANTS},
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    chosen = parser.parse_args().only
    print("| | Median | Target |\n|---|---|---|")
    for name in chosen:
        parts[name]()


if __name__ == "__main__":
    main()

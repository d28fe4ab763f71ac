"""Draws variants of real tasks until there are enough, for the tables of docs/measurements.md: `make census`."""

import argparse
import collections
import itertools
import sys
from concurrent.futures import ProcessPoolExecutor

from envdeploy import DeployEnv
from envdeploy.breakage import TEST_KINDS, TRAIN_KINDS
from envdeploy.breakage.certify import Certificate, certificate
from envdeploy.breakage.deployment import deploy

# How many certified variants of each. With 0, a task gives its single damages alone.
TASKS = {"picosat": 0, "lmdb": 290, "minisat2": 110, "cmph": 90, "liblinear": 120, "lbfgsb": 70, "spin": 0}
TASKS |= {"mummer": 150, "emcee": 90, "lda": 0, "batman": 0}


def census(task, wanted):
    """Every single damage, and then draws of two and three. Returns every certificate on record, rejected or not."""
    with DeployEnv(task, tokenizer="bytes") as env:
        env.reset()
        deployment = deploy(env._setup)
    for damage in deployment.damages:
        certificate(deployment, [damage])

    def on_record():
        files = (path for path in deployment.folder.glob("*.json") if path.name != "deployment.json")
        return [Certificate.model_validate_json(path.read_bytes()) for path in files]

    for seed in itertools.takewhile(lambda _: sum(not c.rejection for c in on_record()) < wanted, range(4 * wanted)):
        with DeployEnv(task, tokenizer="bytes", breakages=2 + seed % 2, breakage_kinds="all") as env:
            env.reset(seed=seed)
    print(f"{task}: {len(on_record())} tried", file=sys.stderr, flush=True)
    return on_record()


def row(name, found):
    certified = sum(not each.rejection for each in found)
    return f"| {name} | {certified:,} | {1 - certified / len(found):.0%} |" if found else f"| {name} | 0 | |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    with ProcessPoolExecutor(parser.parse_args().workers) as pool:
        by_task = dict(zip(TASKS, pool.map(census, TASKS, TASKS.values()), strict=True))
    found = [each for some in by_task.values() for each in some]
    print("| Task | Certified | Rejected |", *(row(*item) for item in by_task.items()), row("All", found), sep="\n")
    print("\n| Breakages | Certified | Rejected |")
    print(*(row(k, [each for each in found if len(each.kinds) == k]) for k in (1, 2, 3)), sep="\n")
    print("\n| Kind | Alone: certified | Rejected | In any certified variant |")
    for kind in TRAIN_KINDS + TEST_KINDS:
        among = sum(kind in each.kinds and not each.rejection for each in found)
        print(row(f"`{kind}`", [each for each in found if each.kinds == (kind,)]), among, "|")
    print(collections.Counter(each.rejection.partition(":")[0] for each in found if each.rejection))
    sys.exit(sum(not each.rejection for each in found) < 1000)

"""Draws variants of real tasks until there are enough, for the tables of docs/measurements.md: `make census`.

`make census ARGS="--hard [TASK...]"` counts hard variants instead, of every bundled task unless some are named.
"""

import argparse
import collections
import itertools
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor

from envdeploy import DeployEnv, EnvDeployError
from envdeploy.breakage import HARD_KINDS, TEST_KINDS, TRAIN_KINDS
from envdeploy.breakage.certify import Certificate, certificate
from envdeploy.breakage.deployment import deploy
from envdeploy.tasks import bundled_ids

# How many certified variants of each. With 0, a task gives its single damages alone.
TASKS = {"picosat": 0, "lmdb": 290, "minisat2": 110, "cmph": 90, "liblinear": 120, "lbfgsb": 70, "spin": 0}
TASKS |= {"mummer": 150, "emcee": 90, "lda": 0, "batman": 0}


def census(task, wanted):
    """Every single damage, and then draws of two and three. Returns every certificate on record, rejected or not."""
    with DeployEnv(task, tokenizer="bytes") as env:
        env.reset()
        deployment = deploy(env._setup)
    for damage in deployment.damages:
        if damage.kind not in HARD_KINDS:
            certificate(deployment, [damage])

    def on_record():
        files = (path for path in deployment.folder.glob("*.json") if path.name != "deployment.json")
        found = (Certificate.model_validate_json(path.read_bytes()) for path in files)
        return [each for each in found if set(each.kinds).isdisjoint(HARD_KINDS)]

    for seed in itertools.takewhile(lambda _: sum(not c.rejection for c in on_record()) < wanted, range(4 * wanted)):
        with DeployEnv(task, tokenizer="bytes", breakages=2 + seed % 2, breakage_kinds="all") as env:
            env.reset(seed=seed)
    print(f"{task}: {len(on_record())} tried", file=sys.stderr, flush=True)
    return on_record()


def hard_census(task, pairs):
    """Every single hard damage, and then so many pairs of those that were certified."""
    try:
        with DeployEnv(task, tokenizer="bytes") as env:
            env.reset()
            deployment = deploy(env._setup)
        hard = [damage for damage in deployment.damages if damage.kind in HARD_KINDS]
        found = [certificate(deployment, [damage]) for damage in hard]
        sound = [damage for damage, each in zip(hard, found, strict=True) if not each.rejection]
        fitting = (pair for pair in itertools.combinations(sound, 2) if not pair[0].clashes_with(pair[1]))
        found += [certificate(deployment, pair) for pair in itertools.islice(fitting, pairs)]
    except EnvDeployError as error:
        print(f"{task}: not counted: {error}", file=sys.stderr, flush=True)
        return []
    print(hard_row(task, found), file=sys.stderr, flush=True)
    return found


def hard_row(name, found):
    certified = [each for each in found if not each.rejection]
    alone = sum(len(each.kinds) == 1 for each in certified)
    cost = f"{statistics.median(each.seconds for each in certified):.1f}" if certified else ""
    total = sum(each.seconds for each in found)
    return f"| {name} | {len(found):,} | {alone:,} | {len(certified) - alone:,} | {cost} | {total:,.0f} |"


def count_hard(tasks, pairs, workers):
    with ProcessPoolExecutor(workers) as pool:
        by_task = dict(zip(tasks, pool.map(hard_census, tasks, itertools.repeat(pairs)), strict=True))
    found = [each for some in by_task.values() for each in some]
    by_kind = {f"`{kind}`": [each for each in found if each.kinds == (kind,)] for kind in HARD_KINDS}
    print("| Of | Tried | Certified alone | Certified pairs | Median certificate (s) | All tries (s) |")
    print(*itertools.starmap(hard_row, (by_task | by_kind | {"All": found}).items()), sep="\n")
    print(collections.Counter(each.rejection.partition(":")[0] for each in found if each.rejection))


def row(name, found):
    certified = sum(not each.rejection for each in found)
    return f"| {name} | {certified:,} | {1 - certified / len(found):.0%} |" if found else f"| {name} | 0 | |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--hard", nargs="*", metavar="TASK")
    parser.add_argument("--pairs", type=int, default=60, help="the most pairs of hard damages to try for a task")
    options = parser.parse_args()
    if options.hard is not None:
        count_hard(options.hard or list(bundled_ids()), options.pairs, options.workers)
        sys.exit()
    with ProcessPoolExecutor(options.workers) as pool:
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

"""Recorded episodes, replayed at full load with a warm cache: `make bench-throughput`. Prints Markdown.

Each contestant's run is added to a file, and is not repeated while its code and its episodes stay the same.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from tests.benchmarks.throughput import recordings, tables
from tests.benchmarks.throughput.contestants import CONTESTANTS, fingerprint
from tests.benchmarks.throughput.processor import BusyTime
from tests.venvs import ROOT


def parse(known):
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(CONTESTANTS)
    parser.add_argument("--contestants", nargs="+", choices=names, default=names)
    parser.add_argument("--tasks", nargs="+", choices=list(known), default=list(known))
    parser.add_argument("--at-once", type=int, default=2 * os.cpu_count(), help="episodes (two for each core)")
    parser.add_argument("--warm", nargs="+", choices=["ours", "released"], default=[], help="caches that are warm")
    parser.add_argument("--results", type=Path, default=ROOT / ".cache" / "throughput.jsonl")
    parser.add_argument("--again", action="store_true", help="repeat the runs that the file has")
    parser.add_argument("--profile", action="store_true", help="also print each task and the slowest steps")
    return parser.parse_args()


def measure(contestant, chosen, at_once):
    """The clock runs from the first episode's start to the last one's end."""
    with BusyTime() as busy:
        episodes = contestant.play(chosen, at_once)
    start = min(episode["started"] for episode in episodes.values())
    end = max(episode["ended"] for episode in episodes.values())
    return {"cores": os.cpu_count(), "seconds": end - start, "busy": busy.between(start, end), "episodes": episodes}


def main():
    known = recordings.read()
    options = parse(known)
    chosen = {name: recording for name, recording in known.items() if name in options.tasks}
    options.results.parent.mkdir(parents=True, exist_ok=True)
    options.results.touch()
    earlier = {run["key"]: run for run in map(json.loads, options.results.read_text().splitlines())}
    warm, runs = {None, *options.warm}, {}
    for name in options.contestants:
        contestant = CONTESTANTS[name]
        key = fingerprint(name, contestant.version(), chosen, options.at_once, os.cpu_count())
        if options.again or key not in earlier:
            if contestant.cache not in warm:
                print(f"Warming the cache for {name}", file=sys.stderr)
                contestant.warm(chosen, options.at_once)
                warm.add(contestant.cache)
            print(f"Replaying on {name}", file=sys.stderr)
            earlier[key] = {"key": key, "contestant": name} | measure(contestant, chosen, options.at_once)
            with options.results.open("a") as file:
                print(json.dumps(earlier[key]), file=file)
        runs[name] = earlier[key]
    print(f"{len(chosen)} episodes, {options.at_once} at once, {os.cpu_count()} cores\n")
    print(tables.throughput(runs), tables.phases(runs), sep="\n\n")
    if options.profile:
        print("", tables.tasks(runs), tables.slowest_steps(runs, chosen), sep="\n\n")
    if strayed := tables.strayed(runs, chosen):
        sys.exit("\nThese did not end as recorded, so the figures do not compare:\n" + "\n".join(strayed))


if __name__ == "__main__":
    main()

#!/usr/bin/python3 -I
"""Runs the experiments again, and compares their results with those in before.json.

Usage: check [NAME...]. To try one by hand, run its command in its folder, with ENVDEPLOY_SEED set to its seed.
"""

from __future__ import annotations

import argparse
import contextlib
import glob
import json
import os
import runpy
import signal
import subprocess
import sys
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))


def processor_seconds(session: int) -> float:
    ticks = 0
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError), open(path) as file:
            fields = file.read().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15])) if fields[3:4] == [str(session)] else 0
    return ticks / os.sysconf("SC_CLK_TCK")


def outcome(case: dict[str, Any], limit: float | None) -> tuple[str, str]:
    process = subprocess.Popen(
        ["bash", "-c", case["command"]],
        cwd=case["folder"],
        env=dict(os.environ, ENVDEPLOY_SEED=case["seed"]),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=bool(limit),
    )
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            stdout, stderr = process.communicate(timeout=0.2)
            break
        if limit and processor_seconds(process.pid) > limit:
            os.killpg(process.pid, signal.SIGKILL)
            return "too slow", ""
    if process.returncode:
        return "fails", stderr[-1500:]
    comparison = runpy.run_path(os.path.join(HERE, "comparison.py"))
    printed = comparison["values_of"](stdout, like=case["values"]) if case["values"] else {}
    found = comparison["differences"](case["values"], printed, **case["tolerance"])
    return "differs" if found else "as before", "\n".join(f"{place} {how}" for place, how in list(found.items())[:12])


def main() -> int:
    with open(os.path.join(HERE, "before.json")) as file:
        cases = json.load(file)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(cases))
    parser.add_argument("--first", action="store_true", help="stop at the first that is not as before")
    parser.add_argument("--cpu", type=float, help="the processor seconds that each may take")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in cases]:
        parser.error(f"there is no experiment {unknown[0]}, only {', '.join(cases)}")
    status = 0
    for name in options.names or cases:
        word, details = outcome(cases[name], options.cpu)
        print(f"{name}: {word}", *(f"    {line}" for line in details.splitlines()), sep="\n", flush=True)
        status |= word != "as before"
        if status and options.first:
            break
    return status


if __name__ == "__main__":
    sys.exit(main())

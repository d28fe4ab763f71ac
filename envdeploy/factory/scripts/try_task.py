#!/usr/bin/python3 -I
"""try-task [MILESTONE...]: runs the draft's milestones in the author's own sandbox. It decides nothing."""

import json
import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

LAST = Path("/tmp/.try-task.json")


def run(command: str, seed: int) -> tuple[dict[str, Any], float]:
    started, variables = time.monotonic(), os.environ | {"ENVDEPLOY_SEED": str(seed)}
    done = subprocess.run(["bash", "-c", command], cwd="/workspace", env=variables, capture_output=True, check=False)
    if done.returncode:
        raise ValueError(f"exit code {done.returncode}\n{done.stderr.decode(errors='replace')[-2500:]}")
    return json.loads(done.stdout.strip().rpartition(b"\n")[2]), time.monotonic() - started


def remarks(milestone: dict[str, Any], last: dict[str, Any]) -> None:
    (first, _), (other, _), (again, seconds) = (run(milestone["run"], seed) for seed in (1, 2, 1))
    print(f"{milestone['name']}: {seconds:.1f} s, {len(json.dumps(first))} bytes")
    for name, value in first.items():
        text = json.dumps(value)
        facts = {
            "DOES NOT REPEAT": text != json.dumps(again.get(name)),
            "the same for two seeds": text == json.dumps(other.get(name)),
            "changed since the last try": last.get(name, text) != text,
        }
        print(f"  {name}:", *(f"[{fact}]" for fact, holds in facts.items() if holds), text[:200])
        last[name] = text


def main(names: list[str]) -> bool:
    milestones = tomllib.loads(Path("/task/task.toml").read_text())["milestones"]
    if unknown := set(names) - {each["name"] for each in milestones}:
        sys.exit(f"/task/task.toml has no milestone {min(unknown)}")
    shutil.rmtree("/verifier", ignore_errors=True)
    shutil.copytree("/task/verifier", "/verifier")
    shutil.copy("/usr/local/share/envdeploy/kit.py", "/verifier")
    last, passed = json.loads(LAST.read_text()) if LAST.exists() else {}, True
    for milestone in (each for each in milestones if each["name"] in names or not names):
        try:
            remarks(milestone, last)
        except ValueError as error:
            print(f"{milestone['name']} FAILS: {error}")
            passed = False
    LAST.write_text(json.dumps(last))
    return passed


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))

"""The table of audits in docs/suite.md, which records the hash that each task was certified with.

`--write` updates it from the output of `envdeploy audit --json`. `--due` prints the tasks that CI audits:
every task that has changed since, and a few quick ones that the commit's id draws.
"""

import hashlib
import json
import random
import re
import subprocess
import sys
from pathlib import Path

from envdeploy.tasks import bundled_tasks, task_files, task_hash

PAGE = Path(__file__).parent.parent / "docs" / "suite.md"
DRAWN, QUICK_SECONDS = 2, 25
HEADING = "| Task | Type | Language | Difficulty | Split | Oracle (s) | Check (s) | Audit | Hash |"


def audited_hash(task):
    """Of all that an audit depends on, which is nothing that the agent is told, and no metadata but a port's kind."""
    unread = {"folder", "instruction", "hints", "metadata", "extends"}
    settings = task.model_dump_json(exclude=unread, exclude_defaults=True)
    own = [file for file in task_files(task) if file.is_relative_to(task.folder)]
    files = [file for file in own if file.name not in ("task.toml", "instruction.md", "hints.md")]
    contents = [(file.relative_to(task.folder).as_posix(), file.read_bytes()) for file in files]
    contents += [(task.is_port, audited_hash(task.extends))] if task.extends else []
    return hashlib.sha256(repr((settings, contents)).encode()).hexdigest()[:8]


def read_rows():
    rows = re.findall(r"^\| (.* \| `[0-9a-f]{8}`) \|$", PAGE.read_text(), re.MULTILINE)
    return {cells[0]: cells for cells in (row.split(" | ") for row in rows)}


def due(commit):
    rows, tasks = read_rows(), [task for task in bundled_tasks() if not task.limits.gpus]
    changed = [task.name for task in tasks if f"`{audited_hash(task)}`" not in rows.get(task.name, ())]
    quick = [name for name, (*_, oracle, check, _, _) in rows.items() if check and _cost(oracle, check) < QUICK_SECONDS]
    return sorted({*changed, *random.Random(commit).sample(quick, DRAWN)})


def _cost(oracle, check):
    """An audit checks some five times for each deployment."""
    return float(oracle) + 5 * float(check)


def write(audits):
    tasks, rows = {task.name: task for task in bundled_tasks()}, read_rows()
    for audit in audits:
        task = tasks[audit["task"]]
        assert audit["task_hash"] in ("", task_hash(task)), f"{task.name} has changed since that audit"
        statuses = {finding["status"] for finding in audit["findings"]}
        result = "certified" if audit["certified"] else "not run" if "skipped" in statuses else "failed"
        times = ["" if audit[key] is None else f"{audit[key]:.1f}" for key in ("oracle_seconds", "check_seconds")]
        rows[task.name] = [*times, result, f"`{audited_hash(task)}`"]
    lines = [HEADING, re.sub(r"[^|]+", " --- ", HEADING)]
    for task in (task for task in tasks.values() if task.name in rows):
        about = [task.metadata[key] for key in ("type", "main_language", "difficulty", "split")]
        lines.append(f"| {' | '.join([task.name, *about, *rows[task.name][-4:]])} |")
    table = "\n".join(lines) + "\n"
    PAGE.write_text(re.sub(r"^\| Task \| Type.*\n(\|.*\n)*", table, PAGE.read_text(), flags=re.MULTILINE))
    return all("failed" not in cells for cells in rows.values())


if __name__ == "__main__":
    if sys.argv[1:] == ["--due"]:
        print(*due(subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, check=False).stdout))
    else:
        sys.exit(not write(json.load(sys.stdin)))

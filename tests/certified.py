"""The table of audits in docs/suite.md, which records the hash that each task was certified with.

`--write` updates it from the output of `envdeploy audit --json`. `--due` prints the tasks that CI audits: a quick
subset, and every task that has changed since.
"""

import json
import re
import sys
from pathlib import Path

from envdeploy.tasks import bundled_tasks, scripts, task_hash

PAGE = Path(__file__).parent.parent / "docs" / "suite.md"
QUICK = ("emcee",)
HEADING = (
    "| Task | Type | Language | Difficulty | Split | Milestones | Alternatives "
    "| Oracle (s) | Check (s) | Audit | Hash |"
)


def read_rows():
    return {row.split()[1]: row for row in re.findall(r"^\| [\w-]+ \|.*`\w{8}` \|$", PAGE.read_text(), re.MULTILINE)}


def due():
    rows = read_rows()
    changed = [task for task in bundled_tasks() if f"`{task_hash(task)[:8]}`" not in rows.get(task.name, "")]
    return sorted({*QUICK, *(task.name for task in changed if not task.limits.gpus)})


def write(audits):
    tasks, rows = {task.name: task for task in bundled_tasks()}, read_rows()
    for audit in audits:
        task = tasks[audit["task"]]
        statuses = {finding["status"] for finding in audit["findings"]}
        result = "certified" if audit["certified"] else "not run" if "skipped" in statuses else "failed"
        cells = [task.name, *(task.metadata[key] for key in ("type", "main_language", "difficulty", "split"))]
        cells += [len(task.milestones), len(scripts(task, "alternatives"))]
        cells += ["" if audit[key] is None else f"{audit[key]:.1f}" for key in ("oracle_seconds", "check_seconds")]
        rows[task.name] = (
            "| " + " | ".join(map(str, [*cells, result, f"`{(audit['task_hash'] or task_hash(task))[:8]}`"])) + " |"
        )
    table = "\n".join([HEADING, re.sub(r"[^|]+", " --- ", HEADING), *(rows[name] for name in tasks if name in rows)])
    PAGE.write_text(re.sub(r"^\| Task \| Type.*\n(\|.*\n)*", table + "\n", PAGE.read_text(), flags=re.MULTILINE))
    return all("| failed |" not in row for row in rows.values())


if __name__ == "__main__":
    if sys.argv[1:] == ["--due"]:
        print(*due())
    else:
        sys.exit(not write(json.load(sys.stdin)))

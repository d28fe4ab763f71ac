"""Finding the task that a Harbor folder was exported from. The export holds too little for a check in a fork."""

import tomllib
from pathlib import Path

from envdeploy.errors import TaskError
from envdeploy.tasks import Task, load, task_hash
from envdeploy.tasks.catalogue import bundled_ids


def find_original(exported: Path, tasks: Path | None) -> Task | None:
    """None unless the folder is an export. `tasks` is a task, or a folder of them, to try before the bundled ones."""
    file = exported / "task.toml"
    config = tomllib.loads(file.read_text()) if file.is_file() else {}
    if not (wanted := config.get("metadata", {}).get("envdeploy_task_hash")):
        return None
    names = dict.fromkeys([config.get("task", {}).get("name", "").removeprefix("envdeploy/"), exported.name])
    own = [tasks, *(tasks / name for name in names)] if tasks else []
    candidates: list[Path | str] = [folder for folder in own if (folder / "task.toml").is_file()]
    candidates += [name for name in names if name in bundled_ids()]
    for task in map(load, candidates):
        if task_hash(task) == wanted:
            return task
    if candidates:
        raise TaskError(
            f"{exported} was not exported from {candidates[0]} as it is now. Export it again, or name the folder "
            "that holds its original with --ek tasks=FOLDER."
        )
    raise TaskError(f"{exported} is an export. Name the folder that holds its original with --ek tasks=FOLDER.")

"""Finds a task by its name or its folder."""

import contextlib
import os
import re
from pathlib import Path

from envdeploy import folders
from envdeploy.errors import TaskError, suggestion
from envdeploy.tasks.loading import read_folder
from envdeploy.tasks.schema import Task


def load(task: str | os.PathLike[str] | Task) -> Task:
    """The task that a bundled name, a folder or its task.toml stands for. A bundled name wins: write ./NAME."""
    if isinstance(task, Task):
        return task
    if not isinstance(task, str | os.PathLike) or not os.fspath(task):
        raise TaskError(f"A task is a bundled task's name, a folder or a Task, not {task!r}.")
    if isinstance(task, str) and re.fullmatch(r"\w[\w.-]*", task):
        folder = folders.bundled("tasks") / task
        if os.path.isfile(folder / "task.toml"):
            return read_folder(folder)
    path = os.path.expanduser(task)
    if os.path.isfile(path):
        if os.path.basename(path) != "task.toml":
            raise TaskError(f"{path} is not a task. Name a folder that holds a task.toml.")
        return read_folder(Path(path).parent.resolve())
    if os.path.isdir(path):
        if not os.path.lexists(Path(path, "task.toml")):
            raise TaskError(
                f"{path} has no task.toml. `envdeploy new {path} --check COMMAND` makes a task of a folder."
            )
        return read_folder(Path(path).resolve())
    hint = suggestion(Path(path).name.lower(), bundled_ids(), "`envdeploy tasks` lists the bundled ones.", cutoff=0.5)
    raise TaskError(f"There is no task or folder {os.fspath(task)!r}. {hint}")


def bundled_tasks() -> list[Task]:
    """Every bundled task, by name."""
    return [load(name) for name in bundled_ids()]


def bundled_ids() -> dict[str, int]:
    """Each bundled task's name and version. This runs at import, so it parses nothing and never raises."""
    versions = {}
    for file in sorted(folders.bundled("tasks").glob("*/task.toml")):
        with contextlib.suppress(OSError):
            top = re.split(rb"(?m)^\[", file.read_bytes(), maxsplit=1)[0]
            version = re.search(rb"(?m)^version *= *(\d+)", top)
            versions[file.parent.name] = int(version[1]) if version else 0
    return versions


def is_bundled(task: Task) -> bool:
    return task.folder.resolve().parent == folders.bundled("tasks").resolve()


def reference_to(base: Task, folder: Path) -> str:
    """The `extends` with which a task in `folder` names `base`."""
    return base.name if is_bundled(base) else os.path.relpath(base.folder.resolve(), folder.resolve())

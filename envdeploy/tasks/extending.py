"""What a task takes over from the one that its `extends` names."""

import os
import re
from pathlib import Path
from typing import Any

from envdeploy import folders
from envdeploy.errors import TaskError
from envdeploy.tasks.schema import Asset, Source, Task

# Each task says for itself what the agent is told, and how it is solved.
_NOT_INHERITED = {"name", "folder", "instruction", "hints", "solution", "format", "version", "extends"}


def base_folder(folder: Path, extends: object) -> Path:
    """Where the task lies that the one in `folder` extends. As everywhere, a bundled name wins."""
    where = f"{folder / 'task.toml'}: extends"
    if not isinstance(extends, str) or not extends.strip() or "\0" in extends:
        raise TaskError(f"{where}: must be a task's folder or a bundled task's name, not {extends!r}")
    bundled = [folders.bundled("tasks") / extends] if re.fullmatch(r"\w[\w.-]*", extends) else []
    for candidate in (*bundled, folder / os.path.expanduser(extends)):
        if os.path.isfile(candidate / "task.toml"):
            return candidate.resolve()
    raise TaskError(f"{where}: {extends!r} is no bundled task, and {os.path.normpath(candidate)} has no task.toml")


def extended(base: Task, folder: Path, own: dict[str, Any]) -> dict[str, Any]:
    """The fields of the task in `folder`, which gives `own` itself. Tables are merged, and all else is replaced."""
    for key, name in {"source": "[source]", "assets": "[[assets]]", "prepare": "prepare.sh"}.items():
        if key in own:
            raise TaskError(f"{folder / 'task.toml'}: extends: the code is that of {base.name}, so remove {name}")
    fields = {key: getattr(base, key) for key in base.model_fields_set - _NOT_INHERITED}
    fields["source"] = base.source and _seen_from(folder, base, base.source)
    fields["assets"] = tuple(_seen_from(folder, base, asset) for asset in base.assets)
    if own.keys() & {"image", "build"}:  # Each takes the place of the other.
        fields = {key: value for key, value in fields.items() if key not in ("image", "build")}
    tables = {"limits": base.limits.model_dump(exclude_unset=True), "env": base.env, "metadata": base.metadata}
    merged = {key: table | own[key] for key, table in tables.items() if isinstance(own.get(key), dict)}
    return fields | own | merged | {"extends": base}


def _seen_from(folder: Path, base: Task, part: Source | Asset) -> Source | Asset:
    """Relative paths stay relative, so that the hash is the same on any machine."""
    key = "git" if isinstance(part, Source) and part.git and not re.match(r"[^/]+:", part.git) else "path"
    path = getattr(part, key)
    if path is None or path.startswith(("/", "~/")):
        return part
    place = {"to": part.destination} if isinstance(part, Asset) else {}
    return part.model_copy(update={key: os.path.join(os.path.relpath(base.folder, folder), path), **place})

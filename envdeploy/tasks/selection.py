"""Choosing tasks by name, folder and metadata."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envdeploy.errors import UsageError, suggestion
from envdeploy.tasks import Task, bundled_ids, bundled_tasks, load

TaskLike = str | os.PathLike[str] | Task
Where = str | Sequence[str] | Mapping[str, Any]


@dataclass(frozen=True)
class _Condition:
    key: str
    values: frozenset[str]
    negated: bool

    def holds(self, metadata: Mapping[str, Any]) -> bool:
        return bool(_spellings(metadata.get(self.key, [])) & self.values) != self.negated


def select_tasks(names: Iterable[TaskLike] = (), where: Where = ()) -> list[Task]:
    """The named tasks, or else the bundled ones, that meet every condition. A name may be a folder of tasks."""
    conditions = _parse(where)
    tasks = _distinct([task for name in names for task in _expand(name)] or bundled_tasks())
    facts = [{"name": task.name, **task.metadata} for task in tasks]
    keys = sorted({key for metadata in facts for key in metadata})
    for condition in conditions:
        if condition.key not in keys:
            hint = suggestion(condition.key, keys, f"They have: {', '.join(keys)}.")
            raise UsageError(f"None of the tasks has {condition.key!r} in its metadata. {hint}")
    return [task for task, known in zip(tasks, facts, strict=True) if all(rule.holds(known) for rule in conditions)]


def condition(where: Where) -> Callable[[Mapping[str, Any]], bool]:
    """The same test, for the name and metadata that were stored with an episode."""
    rules = _parse(where)
    return lambda facts: all(rule.key in facts and rule.holds(facts) for rule in rules)


def _expand(name: TaskLike) -> list[Task]:
    if isinstance(name, Task) or (isinstance(name, str) and name in bundled_ids()):
        return [load(name)]
    return [load(folder) for folder in _task_folders(Path(name).expanduser())] or [load(name)]


def _task_folders(folder: Path, depth: int = 3) -> list[Path]:
    if not folder.is_dir():
        return []
    if (folder / "task.toml").exists():
        return [folder.absolute()]
    inner = [child for child in sorted(folder.iterdir()) if not child.name.startswith(".")] if depth else []
    return [found for child in inner for found in _task_folders(child, depth - 1)]


def _distinct(tasks: Iterable[Task]) -> list[Task]:
    by_name: dict[str, Task] = {}
    for task in tasks:
        first = by_name.setdefault(task.name, task)
        if first != task:
            raise UsageError(f"{first.folder} and {task.folder} are both called {task.name}. Rename one.")
    return list(by_name.values())


def _parse(where: Where) -> list[_Condition]:
    if isinstance(where, Mapping):
        return [_Condition(key, _spellings(value), negated=False) for key, value in where.items()]
    conditions = []
    for text in [where] if isinstance(where, str) else where:
        key, equals, values = (part.strip() for part in text.partition("="))
        if not equals or not key.rstrip("!"):
            raise UsageError(f"The condition {text!r} should look like KEY=VALUE, KEY=ONE,OTHER or KEY!=VALUE.")
        values = values.removeprefix("=")
        conditions.append(_Condition(key.rstrip("! "), _spellings([values, *values.split(",")]), key.endswith("!")))
    return conditions


def _spellings(value: Any) -> frozenset[str]:
    """Values as they are compared: whatever their case or type, and with yes for true."""
    texts = (str(item).strip().casefold() for item in (value if isinstance(value, list | tuple) else [value]))
    return frozenset({"yes": "true", "no": "false"}.get(text, text) for text in texts)

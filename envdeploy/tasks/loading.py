"""Reads a task's folder, and says exactly what is wrong with a bad one."""

import contextlib
import difflib
import os
import re
import reprlib
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from envdeploy import inputs
from envdeploy.errors import TaskError, UsageError
from envdeploy.tasks.extending import base_folder, extended
from envdeploy.tasks.schema import Artifact, Asset, Expectation, Limits, Milestone, Source, Task, Tolerance, Verifier

KIT = "kit.py"  # Supplied in /verifier to a task whose checks name it.
_MAX_DATA_MB = 1024
_FROM_FOLDER = {
    "name": "the folder's name",
    "folder": "where task.toml lies",
    "instruction": "instruction.md",
    "hints": "hints.md",
    "solution": "solution.sh",
    "prepare": "prepare.sh",
}
_TABLES: dict[str, type[BaseModel]] = {
    "source": Source,
    "assets": Asset,
    "limits": Limits,
    "milestones": Milestone,
    "compare": Tolerance,
    "verifier": Verifier,
    "artifacts": Artifact,
}
_TOML_TYPES = {"tuple_type": "an array", "model_type": "a table", "dict_type": "a table"}


def read_folder(folder: Path, extended_by: tuple[Path, ...] = ()) -> Task:
    """The task in `folder`, which is absolute."""
    file = folder / "task.toml"
    text = read_text(file, inputs.MAX_SETTINGS_MB)
    try:
        table = inputs.parse_toml(text)
    except ValueError as error:
        raise TaskError(f"{file}: not valid TOML: {error}") from None
    for key in _FROM_FOLDER.keys() & table.keys():
        raise TaskError(f"{file}: {key}: not a key of task.toml; it comes from {_FROM_FOLDER[key]}")
    instruction = read_text(folder / "instruction.md")
    if not instruction.strip():
        raise TaskError(f"{folder / 'instruction.md'}: is empty; it must tell the agent what to do")
    optional = ("hints", "solution", "prepare")
    texts = {key: read_text(path) for key in optional if (path := folder / _FROM_FOLDER[key]).exists()}
    if not texts.get("hints", "").strip():
        texts.pop("hints", None)
    fields = dict(name=folder.name, folder=folder, instruction=instruction) | texts | table
    if "extends" in table:
        base, chain = base_folder(folder, table["extends"]), (*extended_by, folder.resolve())
        if base in chain:
            raise TaskError(f"{file}: extends: goes in a circle: {', '.join(each.name for each in (*chain, base))}")
        fields = extended(read_folder(base, chain), folder.resolve(), fields)
    try:
        task = Task.model_validate(fields)
    except ValidationError as error:
        raise TaskError(f"{file}: {explain(error)}") from None
    _check_named_files(task)
    if any(asset.path and local_path(task, asset.path) == (folder / "hints.md").resolve() for asset in task.assets):
        return task.model_copy(update={"hints": None})  # The task hands it over as a file instead.
    return task


def field_error(task: Task, field: str, problem: str) -> TaskError:
    """An error that names the task's file and one of its fields."""
    return TaskError(f"{task.folder / 'task.toml'}: {field}: {problem}")


def local_path(task: Task, path: str) -> Path:
    """Where a `path` of task.toml lies on this machine."""
    return (task.folder / (Path(path).expanduser() if path.startswith("~/") else path)).resolve()


def read_bytes(file: Path) -> bytes:
    """A task's file as it is."""
    with _reading(file):
        return inputs.read_bytes(file, _MAX_DATA_MB)


def read_text(file: Path, most_mb: int = inputs.MAX_FILE_MB) -> str:
    """A task's file that must be text, however an editor saved it."""
    with _reading(file):
        text = inputs.read_text(file, most_mb).replace("\r\n", "\n")
    return text if "\n" in text else text.replace("\r", "\n")


@contextlib.contextmanager
def _reading(file: Path) -> Iterator[None]:
    if os.path.exists(file) and not file.is_file():
        raise TaskError(f"{file}: is not a regular file")
    try:
        yield
    except UsageError as error:
        raise TaskError(str(error)) from None


def explain(error: ValidationError) -> str:
    """What pydantic found, in the words of task.toml."""
    problems = error.errors()
    # Another format may have any keys, and a misspelt key also shows up as a missing one.
    newer = [p for p in problems if p["loc"] == ("format",) and p["type"] == "value_error"]
    unknown = [p for p in problems if p["type"] == "extra_forbidden"]
    return "; ".join(_describe(problem) for problem in (newer or unknown or problems)[:3])


def _describe(problem: ErrorDetails) -> str:
    place, kind = problem["loc"], problem["type"]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place if part != "[key]")[1:]
    if kind == "extra_forbidden":
        reason = f"unknown key ({_key_hint(place)})"
    elif kind == "missing":
        reason = "is missing" + (" (write format = 1 on the first line)" if place == ("format",) else "")
    elif kind == "value_error":
        reason = problem["msg"].removeprefix("Value error, ")
    elif place in (("milestones",), ("assets",)) and kind == "tuple_type":
        reason = f"must be written as [[{field}]] tables"
    elif place[-1:] == ("compare",) and kind == "model_type":
        reason = "must be true, false or a table such as { rtol = 1e-4, atol = 1e-9 }"
    elif place == ("withhold",) and kind == "tuple_type":
        reason = 'must be false or an array of names, such as ["pylda"]'
    elif "expect" in place[:-1] and kind == "model_type":
        reason = "must be a table such as { equals = 1 } or { min = 0.9 }"
    else:
        wanted = f"must be {_TOML_TYPES[kind]}" if kind in _TOML_TYPES else problem["msg"]
        reason = f"{wanted.replace('Input should', 'must')}, not {reprlib.repr(problem['input'])}"
    return f"{field}: {reason}" if field else reason


def _key_hint(place: tuple[Any, ...]) -> str:
    tables = [part for part in place[:-1] if isinstance(part, str)]
    model = Expectation if "expect" in tables else _TABLES[tables[-1]] if tables else Task
    keys = [key for key in model.model_fields if model is not Task or key not in _FROM_FOLDER]
    if model is not Task and place[-1] in Task.model_fields.keys() - _FROM_FOLDER.keys():
        return "it belongs above the first [table]"
    close = difflib.get_close_matches(str(place[-1]).lower(), keys, n=1)
    return f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(keys)}"


def _check_named_files(task: Task) -> None:
    named = [("source.path", task.source.path if task.source else None)]
    builds = {"build": task.build, "verifier.build": task.verifier and task.verifier.build}
    named += [(field, f"{task.find(build)}/Dockerfile") for field, build in builds.items() if build]
    named += [(f"assets[{index}].path", asset.path) for index, asset in enumerate(task.assets)]
    for index, milestone in enumerate(task.milestones):
        for key, command in (("run", milestone.run), ("judge", milestone.judge or "")):
            named += [(f"milestones[{index}].{key}", path) for path in _hidden_paths(command)]
    for field, path in named:
        if path is None:
            continue
        if field.startswith("milestones"):
            part, _, name = path.partition("/")
            lacks_kit = path == f"verifier/{KIT}" and not (task.find(part) / KIT).exists()
            path = str(task.find(part) / ("experiment.py" if lacks_kit else name.lstrip("/")))
        try:
            local_path(task, path).stat()
        except (OSError, RuntimeError) as error:
            reason = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read: {error}"
            raise field_error(task, field, f"{task.folder / path} {reason}") from None


def _hidden_paths(command: str) -> list[str]:
    """The words that are a plain path in /verifier or /judge. One with a glob or a variable cannot be looked up."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return [word[1:] for word in lexer if re.fullmatch(r"/(verifier|judge)/[\w ./+-]+", word)]
    except ValueError:  # Bash has more kinds of quoting than shlex knows.
        return []

"""Writes a new task's folder."""

import os
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from envdeploy.authoring.pins import pin, source_name
from envdeploy.errors import TaskError, UsageError
from envdeploy.tasks import Task, load, workspace_archive
from envdeploy.tasks.files import source_files

_INSTRUCTION = """\
/workspace holds {name}. Set it up so that each of these commands succeeds:

{commands}

They are run in that order, from /workspace, with the variables that your shell has exported, so leave your environment
active. They have no network, and none of your background jobs. You may install tools and mend the source, but do not
weaken what the commands test.
{values}{assets}
Submit when they would all succeed.
"""
_ABOUT_VALUES = """
The checks set ENVDEPLOY_SEED to a number of their own. Each command must print the results that this source computes
for it, so keep the algorithms as they are.
"""


def new_task(
    source: str | os.PathLike[str],
    checks: Sequence[str],
    out: str | os.PathLike[str] | None = None,
    *,
    ref: str | None = None,
    assets: Sequence[str | os.PathLike[str]] = (),
    image: str = "cpu",
    network: str = "packages",
    compare: bool = True,
) -> Task:
    """Makes a task of a folder, an archive, a URL, a git repository or a PyPI name, with a milestone for each check.

    `out` must be new or empty, and is NAME-task by default. `ref` is a git branch, tag or commit.
    With `compare`, a check must print what it printed for the reference, and the task needs `record`.
    """
    checks = [checks] if isinstance(checks, str) else checks
    if not checks or not all(check.strip() for check in checks):
        raise UsageError('A task needs a command that succeeds once the code is deployed: --check "python train.py".')
    if out is not None:
        _require_empty(Path(out).expanduser())
    pinned = pin(os.fspath(source), ref)
    name = source_name(pinned)
    folder = Path(f"{name}-task" if out is None else out).expanduser().resolve()
    _require_empty(folder)
    made = next((path for path in reversed([folder, *folder.parents]) if not path.exists()), None)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if "path" in pinned and "sha256" in pinned:
            pinned["path"] = shutil.copyfile(pinned["path"], folder / f"source-{Path(pinned['path']).name}").name
        for key in ("path", "git"):
            if pinned.get(key, "").startswith("/"):
                pinned[key] = os.path.relpath(pinned[key], folder)
        paths = [Path(asset).expanduser().resolve() for asset in assets]
        top = {"format": 1, "image": image, "network": network}
        tables: list[tuple[str, Mapping[str, Any]]] = [("", top), ("[source]\n", pinned)]
        tables += [("[[assets]]\n", {"path": os.path.relpath(path, folder)}) for path in paths]
        tables += [("[[milestones]]\n", _milestone(index, checks, compare)) for index in range(len(checks))]
        _write(folder, tables, name, checks, paths, compare)
        task = load(folder)
        if task.source and task.source.path and not source_files(task):
            raise TaskError(f"{source} holds no files, apart from those that git ignores.")
        workspace_archive(task, str)
        return task
    except BaseException:
        if made:
            shutil.rmtree(made)
        for file in folder.glob("*"):
            file.unlink()
        raise


def _require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists and is not an empty folder. Choose another --out.")


def _milestone(index: int, checks: Sequence[str], compare: bool) -> dict[str, Any]:
    stage = "evaluation" if index == len(checks) - 1 else "setup"
    return {"name": f"check-{index + 1}", "stage": stage, "run": checks[index]} | ({"compare": True} if compare else {})


def _write(
    folder: Path,
    tables: Sequence[tuple[str, Mapping[str, Any]]],
    name: str,
    checks: Sequence[str],
    assets: Sequence[Path],
    compare: bool,
) -> None:
    toml = "\n".join(heading + tomli_w.dumps(table) for heading, table in tables)
    commands = "\n".join(textwrap.indent(check.strip(), "    ") for check in checks)
    given = f"\nYou also have {', '.join(f'/assets/{path.name}' for path in assets)}.\n" if assets else ""
    instruction = _INSTRUCTION.format(name=name, commands=commands, values=_ABOUT_VALUES * compare, assets=given)
    for file, text in (("task.toml", toml), ("instruction.md", instruction)):
        (folder / file).write_text(text, encoding="utf-8", errors="surrogateescape")

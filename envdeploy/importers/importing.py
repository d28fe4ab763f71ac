"""What every import does: read the benchmark, apply the user's changes, and write the folders."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from envdeploy.errors import UsageError, suggestion
from envdeploy.importers.benchmarks import core_bench, csr_bench, deploybench, harbor, researchenvbench
from envdeploy.importers.reading import read_toml
from envdeploy.importers.task_writer import IMPORTED, Draft, Written, write_folders
from envdeploy.inputs import parse_toml
from envdeploy.tasks import load

_READERS: dict[str, Callable[..., list[Draft]]] = {
    "deploybench": deploybench.read,
    "csr-bench": csr_bench.read,
    "researchenvbench": researchenvbench.read,
    "core-bench": core_bench.read,
    "harbor": harbor.read,
}
KINDS = tuple(_READERS)


def import_benchmark(
    kind: str,
    path: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    settings: Sequence[str] = (),
    attach: str | os.PathLike[str] | None = None,
    force: bool = False,
    **options: Any,
) -> Written:
    """Write a task folder in `out` for each task of the benchmark at `path`. It downloads and builds nothing.

    `settings` are like "limits.gpus=0", and hold for every task. `attach` has a folder for each task that gets
    milestones of the user's own. `options` are the keywords of the kind's `read`.
    """
    if kind not in _READERS:
        raise UsageError(f"There is no importer for {kind!r}. The kinds are: {', '.join(KINDS)}.")
    for name in options:
        if not _takes(kind, name):
            owners = " and ".join(other for other in KINDS if _takes(other, name)) or "no importer"
            raise UsageError(f"--{name.replace('_', '-')} is an option of {owners}, not of {kind}.")
    changes = [_parse_setting(setting) for setting in settings]
    source = Path(path).expanduser()
    if not source.exists():
        raise UsageError(f"{source} does not exist. Give your copy of the benchmark.")
    drafts = _READERS[kind](source, **options)
    if not drafts:
        raise UsageError(f"{source} holds no task to import.")
    if attach is not None:
        _attach(drafts, Path(attach).expanduser())
    for draft in drafts:
        metadata = dict(sorted((draft.config["metadata"] | {"benchmark": kind}).items()))
        draft.config = {"format": 1, **draft.config, "metadata": metadata}
        if draft.config.get("source"):  # A benchmark's own rules let its agents install any release.
            draft.config = {"format": 1, "withhold": False, **draft.config}
        for change in changes:
            draft.config = _merged(draft.config, change)
        if not draft.config.get("milestones"):
            draft.notes.append('no milestones, so no reward: such a task runs only with reward="final". See --attach.')
    return write_folders(drafts, Path(out), IMPORTED, force=force, check=load)


def _takes(kind: str, option: str) -> bool:
    return option in list(inspect.signature(_READERS[kind]).parameters)[1:]


def _parse_setting(setting: str) -> dict[str, Any]:
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not equals or not all(key.split(".")):
        raise UsageError(f"--set takes KEY=VALUE, such as limits.gpus=0, not {setting!r}.")
    try:
        value = parse_toml(f"value = {text}")["value"]
    except ValueError:
        value = text
    for part in reversed(key.split(".")):
        value = {part: text if key.startswith("env.") and not isinstance(value, str | dict) else value}
    return dict(value)


def _merged(table: Mapping[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(table)
    for key, value in change.items():
        both_tables = isinstance(value, dict) and isinstance(table.get(key), dict)
        merged[key] = _merged(table[key], value) if both_tables else value
    return merged


def _attach(drafts: Sequence[Draft], root: Path) -> None:
    """Lay each folder of `root` over the task of its name. Its milestones come after the benchmark's."""
    by_name = {draft.name: draft for draft in drafts}
    folders = [each for each in sorted(root.glob("[!.]*")) if each.is_dir()]
    if not folders:
        raise UsageError(f"--attach: {root} must hold a folder for each task, with a milestones.toml in it.")
    for folder in folders:
        if folder.name not in by_name:
            raise UsageError(f"{folder}: no task has this name. {suggestion(folder.name, by_name)}".rstrip())
        draft, table = by_name[folder.name], read_toml(folder / "milestones.toml")
        if not isinstance(table.get("milestones"), list):
            raise UsageError(f"{folder / 'milestones.toml'}: has no [[milestones]].")
        table["milestones"] = [*draft.config.get("milestones", ()), *table["milestones"]]
        draft.config, draft.place = _merged(draft.config, table), f"{draft.place} with {folder}"
        draft.files |= {each.name: each for each in sorted(folder.iterdir()) if each.name != "milestones.toml"}

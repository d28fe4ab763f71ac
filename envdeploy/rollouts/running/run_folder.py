"""The folder of one run, which remembers its configuration so that the run can be resumed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import yaml

from envdeploy.errors import UsageError
from envdeploy.inputs import parse_yaml, read_bytes
from envdeploy.writing import PARTIAL, make_folder, replacing

FORMAT = 1
_MANIFEST = "run.yaml"


@contextmanager
def claim(folder: Path, identity: Mapping[str, Any]) -> Iterator[None]:
    """Be the one collector in `folder`, whose episodes, if it has any, came from this very configuration."""
    with exclusively(folder):
        _agree(folder, {"format": FORMAT, **identity})
        for leftover in folder.glob(f".*{PARTIAL}"):
            leftover.unlink()
        yield


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Be the one run that writes to `folder`."""
    make_folder(folder)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise UsageError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def _agree(folder: Path, wanted: dict[str, Any]) -> None:
    manifest = folder / _MANIFEST
    has_episodes = any(folder.glob("*.*.*.json"))
    if not manifest.exists():
        if has_episodes:
            raise UsageError(f"{folder} holds episodes, but no {_MANIFEST} to say whose. Choose another --out.")
    else:
        stored = _read(manifest)
        differences = list(_differences(stored, wanted))
        if not differences:
            return
        if has_episodes:
            listed = "; ".join(differences[:5]) + (f"; and {len(differences) - 5} more" if differences[5:] else "")
            raise UsageError(f"{folder} holds a run with a different configuration: {listed}. Choose another --out.")
    # A run that stopped before its first episode, as on a wrong model name, does not bind the folder.
    with replacing(manifest) as partial:
        partial.write_text(yaml.safe_dump(wanted, sort_keys=False))


def _read(manifest: Path) -> dict[str, Any]:
    try:
        stored = parse_yaml(read_bytes(manifest))
    except (ValueError, yaml.YAMLError):
        stored = None
    if not isinstance(stored, dict) or not {"format", "task_hashes"} <= stored.keys():
        raise UsageError(f"{manifest} is damaged, or was not written by `envdeploy run`. Choose another --out.")
    if stored["format"] != FORMAT:
        raise UsageError(f"{manifest} has format {stored['format']!r}. Upgrade envdeploy to resume this run.")
    return stored


def _differences(stored: Any, wanted: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in {**stored, **wanted}:
            yield from _differences(stored.get(key), wanted.get(key), (*path, str(key)))
    elif stored != wanted:
        if path[0] == "task_hashes":
            change = "is new" if stored is None else "is left out" if wanted is None else "has been edited"
            yield f"the task {path[-1]} {change}"
        elif path[0] == "measured":
            whole = "the run did not choose by measured rates" if stored is None else "the run chose by measured rates"
            change = "is new" if stored is None else "is left out" if wanted is None else "has other damage"
            yield f"{path[1]} {change} in the measured selection" if path[1:] else whole
        elif path == ("agent", "version"):
            yield "the agent's code is not the same"
        else:
            yield f"{'.'.join(path)} was {_shown(stored)} and is now {_shown(wanted)}"


def _shown(value: Any) -> str:
    return "unset" if value is None else repr(value)

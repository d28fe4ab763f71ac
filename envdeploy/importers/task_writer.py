"""Writes a set of folders: all of them, or none."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from envdeploy.errors import UsageError
from envdeploy.importers.reading import Problems
from envdeploy.sandbox.images.dockerfiles import folder_digest

IMPORTED = "# Imported by envdeploy"
EXPORTED = "# Exported by envdeploy"

Content = str | bytes | Path


@dataclass
class Draft:
    """A folder to be written. `config` becomes its task.toml, and a Path among its `files` is copied.

    `place` says which part of the input it comes from, `notes` what the user should know of it, and
    `general_notes` what they should know of the whole import.
    """

    name: str
    place: str
    config: dict[str, Any]
    files: dict[str, Content]
    notes: list[str] = field(default_factory=list)
    general_notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Written:
    """The task folders, and what the user should know of them."""

    folders: tuple[Path, ...]
    notes: tuple[str, ...]


def write_folders(
    drafts: Sequence[Draft], out: Path, heading: str, *, force: bool, check: Callable[[Path], object] | None = None
) -> Written:
    """Write each draft as a folder in `out`, once `check` has accepted them all.

    A folder that is there already must be equal. With `force` it may differ, if its task.toml starts with `heading`.
    """
    _check_names(drafts)
    out = out.expanduser().absolute()
    with _staging(out) as staging:
        changed = []
        with Problems() as problems:
            for draft in drafts:
                folder, target = staging / "new" / draft.name, out / draft.name
                with problems.at(draft.place):
                    _fill(folder, draft, heading, check)
                with problems.at(target):
                    if folder.exists() and _needs_writing(folder, target, heading, force):
                        changed.append(draft.name)
        _move_in(staging, out, changed)
    return Written(tuple(out / draft.name for draft in drafts), _gathered_notes(drafts))


def _check_names(drafts: Sequence[Draft]) -> None:
    first: dict[str, Draft] = {}
    with Problems() as problems:
        for draft in drafts:
            with problems.at(draft.place):
                check_name(draft.name)
                if (other := first.setdefault(draft.name.casefold(), draft)) is not draft:
                    raise UsageError(f"the task {draft.name} is there twice; see {other.place}")


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+@ -]*", name) or len(name.encode()) > 200:
        raise UsageError(f"{name!r:.80} cannot be a task's name. Use letters, digits, dots, hyphens and underscores")
    return name


@contextlib.contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """A hidden folder in `out`. If `out` had to be made and stays empty, it goes again."""
    made = [folder for folder in (out, *out.parents) if not os.path.lexists(folder)]
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".envdeploy-") as staging:
            yield Path(staging)
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error}. Nothing was written.") from None
    finally:
        for folder in made:
            with contextlib.suppress(OSError):
                folder.rmdir()


def _fill(folder: Path, draft: Draft, heading: str, check: Callable[[Path], object] | None) -> None:
    try:
        toml = f"{heading}\n{tomli_w.dumps(_without_nulls(draft.config))}"
        for name, content in {**draft.files, "task.toml": toml}.items():
            _put(folder / name, content)
        if check:
            check(folder)
    except (UsageError, UnicodeEncodeError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise UsageError(str(error).replace(f"{folder.resolve().parent}/", "")) from None


def _put(path: Path, content: Content) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, Path):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(0o755 if path.suffix == ".sh" else 0o644)
    elif not content.is_dir():
        shutil.copy2(content, path)
    elif path.resolve().is_relative_to(content.resolve()):
        raise UsageError(f"--out lies inside {content}, which is to be copied there")
    else:
        shutil.copytree(content, path, symlinks=True, dirs_exist_ok=True)


def _without_nulls(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, Mapping):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_without_nulls(item) for item in value if item is not None]
    return value


def _needs_writing(folder: Path, target: Path, heading: str, force: bool) -> bool:
    if not os.path.lexists(target):
        return True
    toml = target / "task.toml"
    if target.is_symlink() or not (toml.is_file() and heading.encode() in toml.read_bytes()[:100]):
        raise UsageError("exists, and is not this command's work. Move it, or choose another --out")
    if folder_digest(folder) == folder_digest(target):
        return False
    if not force:
        raise UsageError("exists, with other content. --force replaces it, and any edits are then lost")
    return True


def _move_in(staging: Path, out: Path, names: Sequence[str]) -> None:
    (staging / "old").mkdir()
    with contextlib.ExitStack() as undo:
        for name in names:
            moves = [(out / name, staging / "old" / name)] * (out / name).exists()
            for source, target in [*moves, (staging / "new" / name, out / name)]:
                source.rename(target)
                undo.callback(target.rename, source)
        undo.pop_all()


def _gathered_notes(drafts: Sequence[Draft]) -> tuple[str, ...]:
    """Each note once, after the tasks that it is about."""
    about: dict[str, list[str]] = {}
    for draft in drafts:
        for note in draft.notes:
            about.setdefault(note, []).append(draft.name)

    def subject(names: list[str]) -> str:
        if len(names) <= 3:
            return ", ".join(names)
        return f"All {len(names)} tasks" if len(names) == len(drafts) else f"{names[0]} and {len(names) - 1} more"

    general = [note for draft in drafts for note in draft.general_notes]
    return (*general, *(f"{subject(names)}: {note}" for note, names in about.items()))

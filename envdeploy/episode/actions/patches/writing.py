"""Applying a patch to files: whole, or not at all."""

import contextlib
from collections.abc import Sequence
from typing import Protocol

from envdeploy.episode.actions.patches.plan import FileChange, plan_patch
from envdeploy.episode.actions.refusal import BadAction


class Files(Protocol):
    """Files by absolute path. Every method raises OSError."""

    def read(self, path: str) -> bytes: ...

    def write(self, path: str, content: bytes) -> None:
        """In place, so that it keeps its mode and links. Folders are made as needed."""

    def remove(self, path: str) -> None: ...

    def copy_mode(self, source: str, target: str) -> None: ...

    def set_executable(self, path: str, executable: bool) -> None: ...

    def check_writable(self, paths: Sequence[str]) -> None:
        """Refuse a link to nothing, and two names of one file."""

    def missing_folder(self, path: str) -> str | None:
        """The highest folder that writing `path` would make."""


def apply_patch(files: Files, diff: str, folder: str, *, confined: bool = True) -> tuple[FileChange, ...]:
    """Paths are relative to `folder`, and if `confined` stay inside it. Raises BadAction, with every file as it was."""

    def read(path: str) -> bytes | None:
        try:
            return files.read(path)
        except FileNotFoundError:
            return None

    changes = plan_patch(diff, read, folder, confined=confined)
    with contextlib.ExitStack() as undo:
        try:
            files.check_writable([change.path for change in changes if change.after is not None])
            for change in changes:
                made = files.missing_folder(change.path) if change.before is None else None
                undo.callback(_restore, files, made or change.path, change.before)
                if change.after is None:
                    files.remove(change.path)
                    continue
                files.write(change.path, change.after)
                if change.renamed_from and change.executable is None:
                    files.copy_mode(change.renamed_from, change.path)
            for change in changes:  # Last, since undoing restores content only.
                if change.executable is not None and change.after is not None:
                    files.set_executable(change.path, change.executable)
        except OSError as error:
            raise BadAction(f"The patch was not applied. {error}") from None
        undo.pop_all()
    return tuple(changes)


def describe(changes: tuple[FileChange, ...], folder: str) -> str:
    verbs = {(True, False): "created", (False, True): "deleted"}
    return "".join(
        f"{verbs.get((each.before is None, each.after is None), 'patched')} {each.path.removeprefix(folder + '/')}\n"
        for each in changes
    )


def _restore(files: Files, path: str, content: bytes | None) -> None:
    with contextlib.suppress(OSError):
        files.remove(path) if content is None else files.write(path, content)

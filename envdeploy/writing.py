"""Writing a file so that no process ever sees half of it."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from envdeploy.errors import SetupError, UsageError

PARTIAL = ".partial"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        reason = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"Cannot make the folder {folder}: {reason}.") from error


@contextlib.contextmanager
def staging(folder: Path, name: str = "") -> Iterator[Path]:
    """A free path in `folder`. Whatever is still there when the block ends is deleted. `name` is for errors."""
    partial = folder / f".{uuid.uuid4().hex}{PARTIAL}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield partial
    except OSError as error:
        raise SetupError(f"Cannot write {folder / name}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write to, which becomes `path` in one move if the block ends well."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give the name of a file.")
    make_folder(path.parent)
    with staging(path.parent, path.name) as partial:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)

"""Copying files to and from a sandbox. Whatever comes out of one may be hostile."""

import collections
import contextlib
import os
import posixpath
import stat
import tarfile
from collections.abc import Callable
from pathlib import Path

from envdeploy.sandbox.control.supervisor import quote
from envdeploy.sandbox.shell.files import write_file
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.trees import read_tree

_SECONDS = 600
_REWARDS = ("reward.txt", "reward.json")


def upload(session: Session, source: Path, target: str) -> None:
    """A file, or what a folder holds, with its modes and times. Links in a folder stay links. Raises OSError."""
    is_folder = source.is_dir()
    commands = [f"mkdir -p -- {quote(target)}"] if is_folder else []
    batches: dict[str, list[str]] = collections.defaultdict(list)
    for path in sorted(source.rglob("*")) if is_folder else [source.resolve()]:
        inside = posixpath.join(target, path.relative_to(source)) if is_folder else target
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            commands.append(f"mkdir -p -- {quote(posixpath.dirname(inside))}")
            commands.append(f"ln -sfn -- {quote(os.readlink(path))} {quote(inside)}")
        elif stat.S_ISDIR(status.st_mode):
            batches["mkdir -p"].append(quote(inside))
        elif stat.S_ISREG(status.st_mode):
            write_file(session, inside, path.read_bytes())
            batches[f"chmod {status.st_mode & 0o777:o}"].append(quote(inside))
            batches[f"touch -d @{int(status.st_mtime)}"].append(quote(inside))
    for command, names in batches.items():
        commands += [f"{command} -- {' '.join(names[start : start + 200])}" for start in range(0, len(names), 200)]
    done = session.run("(set -e\n" + "\n".join(commands) + "\n)", _SECONDS)
    if done.exit_code:
        raise OSError(f"Cannot upload {source} to {target}: {done.stderr.text().strip()[-300:]}")


def download_file(session: Session, source: str, target: Path) -> None:
    """Raises OSError for all but a regular file of bounded size."""
    notes: list[str] = []
    entry, content = next(read_tree(session.sandbox, posixpath.join("/", source), notes), (None, b""))
    if entry is None or entry.isdir():
        raise OSError(f"Cannot download {source}: {notes[0] if notes else 'it is a folder'}")
    _write(target, entry, content)


def download_folder(session: Session, source: str, target: Path, wanted: Callable[[str], bool] = bool) -> list[str]:
    """Copy what `read_tree` gives. Returns a line for each thing that was left out."""
    notes: list[str] = []
    target.mkdir(parents=True, exist_ok=True)
    root = target.resolve()
    for entry, content in read_tree(session.sandbox, posixpath.join("/", source), notes, wanted):
        if entry.name == "." and not entry.isdir():
            raise OSError(f"Cannot download {source}: it is no folder")
        try:
            _write(_beneath(root, entry.name), entry, content)
        except OSError as error:
            notes.append(f"{entry.name[:200]!r}: {error.strerror or error}")
    for name in filter(wanted, _REWARDS if notes else ()):  # A flood of other files must not crowd them out.
        with contextlib.suppress(OSError):
            download_file(session, posixpath.join(source, name), root / name)
    return notes


def _beneath(root: Path, name: str) -> Path:
    """An earlier download may have left links there."""
    path = root / name
    if Path(os.path.realpath(path)) != path:
        raise OSError("it would be written through a link")
    return path


def _write(path: Path, entry: tarfile.TarInfo, content: bytes) -> None:
    (path if entry.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
    if entry.issym():
        path.symlink_to(entry.linkname)
    elif entry.isreg():
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "wb") as file:
            file.write(content)
        path.chmod(entry.mode)
        os.utime(path, (entry.mtime, entry.mtime))

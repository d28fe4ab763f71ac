"""Reading a file or a folder out of a sandbox, without running any of its programs. What comes out may be hostile."""

import contextlib
import fnmatch
import io
import posixpath
import tarfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from envdeploy.sandbox.protocol import MAX_FILE_BYTES, Sandbox

MAX_BYTES = 1 << 30
MAX_ENTRIES = 100_000
_MAX_SEEN = 500_000  # With those that are not wanted.
_MAX_DEPTH = 64


def read_tree(
    sandbox: Sandbox, path: str, notes: list[str], wanted: Callable[[str], bool] = bool
) -> Iterator[tuple[tarfile.TarInfo, bytes]]:
    """What lies at `path`, named ".", and then what it holds: folders, regular files, and links that stay inside.

    `wanted` is asked about each inner name, which for a folder ends in a slash. `notes` gets a line for anything else
    that is left out. Raises OSError if `path` is neither a folder nor a regular file.
    """
    folders: set[str] = set()
    seen: set[str] = set()
    room, entries, unread = MAX_BYTES, MAX_ENTRIES, sandbox.spec.resources.disk_mb << 20
    for member, read in _members(sandbox, path, notes):
        name = member.name.partition("/")[2] if seen else "."
        if name == "." and not (member.isdir() or member.isreg()):
            raise OSError(f"{path} is a link or a special file")
        # A job may have changed the tree while it was read.
        if name in seen or (seen and not _is_plain(name, folders)):
            _note(notes, f"{name[:200]!r}: not a plain path inside the folder")
            continue
        seen.add(name)
        if member.isdir():
            folders.add(name)
        if (unread := unread - member.size) < 0 or len(seen) > _MAX_SEEN:
            notes.append(f"{name[:200]!r} and the rest: the folder is too large to be read")
            return
        if name != "." and not wanted(name + "/" * member.isdir()):
            continue
        try:
            content = read() if member.isreg() else b""
            if member.islnk():  # Its other name may not be wanted.
                content = sandbox.read_file(posixpath.join(path, name))
            entry = _harmless(member, name, len(content))
        except OSError as error:
            _note(notes, f"{name[:200]!r}: {error.strerror or error}")
            continue
        room, entries = room - len(content), entries - (name != ".")
        if room < 0 or entries < 0:
            notes.append(f"{name[:200]!r} and the rest: more than {MAX_BYTES >> 20} MB or {MAX_ENTRIES} entries")
            return
        yield entry, content


def is_excluded(name: str, patterns: Sequence[str]) -> bool:
    """As by `tar --exclude`, where a pattern may match any run of a path's parts."""
    path = f"/./{name.rstrip('/')}/"
    return any(fnmatch.fnmatchcase(path, f"*/{pattern.rstrip('/')}/*") for pattern in patterns)


def _members(sandbox: Sandbox, path: str, notes: list[str]) -> Iterator[tuple[tarfile.TarInfo, Callable[[], bytes]]]:
    def read() -> bytes:
        if member.size > MAX_FILE_BYTES:
            raise OSError(f"more than {MAX_FILE_BYTES >> 20} MB")
        try:
            return file.read() if (file := archive.extractfile(member)) else b""
        except tarfile.TarError:
            raise OSError("it changed while it was read") from None

    with contextlib.closing(sandbox.pack(path)) as chunks:
        try:
            with tarfile.open(fileobj=_Joined(chunks), mode="r|") as archive:
                for member in archive:
                    yield member, read
        except tarfile.TarError:
            sandbox.check_runtime()
            notes.append("the rest: it changed while it was read")


def _is_plain(name: str, folders: set[str]) -> bool:
    parts = name.split("/")
    return len(parts) <= _MAX_DEPTH and not {"", ".", ".."} & set(parts) and (posixpath.dirname(name) or ".") in folders


def _harmless(member: tarfile.TarInfo, name: str, size: int) -> tarfile.TarInfo:
    """It belongs to root, and has the modes that the `data` filter of tarfile would leave."""
    entry = tarfile.TarInfo(name)
    entry.mtime, entry.size, entry.mode = min(max(int(member.mtime), 0), 1 << 32), size, 0o755
    if member.isdir():
        entry.type = tarfile.DIRTYPE
    elif member.issym() and _stays_inside(name, member.linkname):
        entry.type, entry.linkname = tarfile.SYMTYPE, member.linkname
    elif member.isreg() or member.islnk():
        entry.mode = member.mode & (0o755 if member.mode & 0o100 else 0o644) | 0o600
    else:
        raise OSError("a link that leads out of the folder, or a special file")
    return entry


def _stays_inside(name: str, target: str) -> bool:
    """It may climb only at its start: after a name, which may be another link, `..` could lead anywhere."""
    parts = [part for part in target.split("/") if part not in ("", ".")]
    climbs = parts.count("..")
    return target[:1] not in ("", "/") and climbs <= name.count("/") and ".." not in parts[climbs:]


def _note(notes: list[str], line: str) -> None:
    if len(notes) < 100:
        notes.append(line)


class _Joined(io.RawIOBase):
    """Chunks as one file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

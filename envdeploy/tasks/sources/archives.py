"""Reads untrusted archives and writes a safe tar, member by member: nothing is ever unpacked on the host."""

import calendar
import contextlib
import dataclasses
import functools
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Literal

from envdeploy.errors import UsageError
from envdeploy.inputs import TooLarge, open_tar

_MOST_MEMBERS = 1_000_000
_LONGEST_PATH = 4000
_UNKNOWN_KIND = "is not a zip, or a tar that is plain or compressed with gzip, bzip2 or xz"
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeError, RuntimeError)
# Listing one of these would replace its mode and owner in the image.
_STANDARD = frozenset(
    ("etc", "home", "media", "mnt", "opt", "root", "run", "srv", "tmp", "usr", "var", "var/tmp", "var/lib", "var/log")
)


class BadArchive(UsageError):
    """An archive is damaged, or tries to leave its folder."""


@dataclasses.dataclass(frozen=True)
class Member:
    """A file, folder or symbolic link, under a relative name without `..`."""

    name: str
    kind: Literal["file", "folder", "link"]
    mtime: float = 0
    executable: bool = False
    size: int = 0
    target: str = ""
    content: Callable[[], IO[bytes] | None] | None = None
    writable: bool = True


def local_member(name: str, file: Path) -> Member:
    """A file or link of this machine."""
    status = file.lstat()
    if stat.S_ISLNK(status.st_mode):
        return Member(name, "link", status.st_mtime, target=os.readlink(file))
    return Member(
        name, "file", status.st_mtime, bool(status.st_mode & 0o100), status.st_size, "", lambda: file.open("rb")
    )


@contextlib.contextmanager
def read_archive(file: Path, most_bytes: int) -> Iterator[list[Member]]:
    """The members of a tar or zip, without its one top folder. Their content can be read until the block ends."""
    try:
        with contextlib.ExitStack() as stack:
            try:
                found = _tar_members(stack.enter_context(open_tar(file)))
            except tarfile.TarError:
                if not zipfile.is_zipfile(file):
                    raise BadArchive(_UNKNOWN_KIND) from None
                found = _zip_members(stack.enter_context(zipfile.ZipFile(file)))
            members, size = dict[str, Member](), 0
            for count, member in enumerate(found):
                size += member.size
                if size > most_bytes or count > _MOST_MEMBERS:
                    raise BadArchive(f"unpacks to more than limits.disk_mb, or to over {_MOST_MEMBERS:,} files")
                if member.name and member.name.split("/")[0] != "__MACOSX":
                    members[member.name] = member
            yield _without_top(list(members.values()))
    except TooLarge as error:
        raise BadArchive(str(error)) from None
    except _DAMAGE as error:
        raise BadArchive(f"is damaged: {error}") from None


def write_tar(members: Iterable[Member], file: Path) -> None:
    """Writes the members, each after its folders. No member lies behind a link, so any tool can unpack it safely."""
    listed: dict[str, Member] = {}
    for member in members:
        if member.name in listed and not (member.kind == listed[member.name].kind == "folder"):
            raise BadArchive(f"puts two things at /{member.name}")
        listed[member.name] = member
    written: set[str] = set()
    with tarfile.open(file, "w", format=tarfile.PAX_FORMAT) as tar:
        for member in listed.values():
            parts = member.name.split("/")
            for name in ("/".join(parts[: depth + 1]) for depth in range(len(parts))):
                step = listed.get(name) or Member(name, "folder", member.mtime)
                if step.kind != "folder" and name != member.name:
                    raise BadArchive(f"puts /{member.name} inside /{name}, which is a {step.kind}")
                if name not in written and not (name in _STANDARD and step.kind == "folder"):
                    written.add(name)
                    _add(tar, step)


def _add(tar: tarfile.TarFile, member: Member) -> None:
    info = tarfile.TarInfo(member.name)
    info.mtime = int(member.mtime) if 0 <= member.mtime < 2**33 else 0
    if member.kind == "folder":
        info.type, info.mode = tarfile.DIRTYPE, 0o755
        tar.addfile(info)
    elif member.kind == "link":
        if not 0 < len(os.fsencode(member.target)) <= _LONGEST_PATH or "\0" in member.target:
            raise BadArchive(f"has a link with an impossible target: {member.name!r}")
        info.type, info.mode, info.linkname = tarfile.SYMTYPE, 0o777, member.target
        tar.addfile(info)
    else:
        info.size = member.size
        info.mode = (0o555 if member.executable else 0o444) | (0o200 if member.writable else 0)
        with (member.content and member.content()) or contextlib.nullcontext() as stream:
            tar.addfile(info, stream)


def _safe(name: str) -> str:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if name.startswith("/") or ".." in parts:
        raise BadArchive(f"has a member outside its own folder: {name[:200]!r}")
    if "\0" in name or len(os.fsencode(name)) > _LONGEST_PATH or any(len(os.fsencode(part)) > 255 for part in parts):
        raise BadArchive(f"has a member with an impossible name: {name[:200]!r}")
    return "/".join(parts)


def _tar_members(tar: tarfile.TarFile) -> Iterator[Member]:
    earlier: dict[str, Member] = {}
    for info in tar:
        name = _safe(info.name)
        if info.isdir():
            member = Member(name, "folder", info.mtime)
        elif info.issym():
            member = Member(name, "link", info.mtime, target=info.linkname)
        elif info.islnk():
            if _safe(info.linkname) not in earlier:
                raise BadArchive(f"has a hard link to something outside it: {info.name!r}")
            member = dataclasses.replace(earlier[_safe(info.linkname)], name=name)
        elif info.isreg():
            content = functools.partial(tar.extractfile, info)
            member = Member(name, "file", info.mtime, bool(info.mode & 0o111), info.size, "", content)
        else:  # Devices and pipes have no place in source code.
            continue
        earlier[name] = member
        yield member


def _zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    for info in archive.infolist():
        path = info.filename.replace("\\", "/")
        name, mode = _safe(path), info.external_attr >> 16
        date: Any = info.date_time
        mtime = calendar.timegm(date) if 1 <= date[1] <= 12 else 0
        if path.endswith("/"):
            yield Member(name, "folder", mtime)
        elif stat.S_ISLNK(mode):
            with archive.open(info) as stream:
                yield Member(name, "link", mtime, target=os.fsdecode(stream.read(_LONGEST_PATH + 1)))
        else:
            content = functools.partial(archive.open, info)
            yield Member(name, "file", mtime, bool(mode & 0o111), info.file_size, "", content)


def _without_top(members: list[Member]) -> list[Member]:
    tops = {member.name.split("/")[0] for member in members}
    if len(tops) != 1 or any(member.name in tops and member.kind != "folder" for member in members):
        return members
    return [dataclasses.replace(member, name=member.name.split("/", 1)[1]) for member in members if "/" in member.name]

"""Copying files to and from a sandbox. Whatever comes out of one may be hostile."""

import fnmatch
import os
import posixpath
import stat
from collections.abc import Callable, Sequence
from pathlib import Path

from envdeploy.sandbox.control.supervisor import quote
from envdeploy.sandbox.shell.files import write_file
from envdeploy.sandbox.shell.session import Session

MAX_BYTES = 1 << 30
MAX_ENTRIES = 10_000
_MAX_DEPTH = 64
_SECONDS = 120


def upload(session: Session, source: Path, target: str) -> None:
    """A file, or what a folder holds, with its modes. Links in a folder stay links. Raises OSError."""
    is_folder = source.is_dir()
    commands = [f"mkdir -p -- {quote(target)}"] if is_folder else []
    for path in sorted(source.rglob("*")) if is_folder else [source.resolve()]:
        inside = posixpath.join(target, path.relative_to(source)) if is_folder else target
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            commands.append(f"mkdir -p -- {quote(posixpath.dirname(inside))}")
            commands.append(f"ln -sfn -- {quote(os.readlink(path))} {quote(inside)}")
        elif stat.S_ISDIR(mode):
            commands.append(f"mkdir -p -- {quote(inside)}")
        elif stat.S_ISREG(mode):
            write_file(session, inside, path.read_bytes())
            commands.append(f"chmod {mode & 0o777:o} -- {quote(inside)}")
    done = session.run("(set -e\n" + "\n".join(commands) + "\n)", _SECONDS)
    if done.exit_code:
        raise OSError(f"Cannot upload {source} to {target}: {done.stderr.text().strip()[-300:]}")


def download_file(session: Session, source: str, target: Path) -> None:
    """Links are followed inside the sandbox only. Raises OSError for all but a regular file of bounded size."""
    _write(target, session.sandbox.read_file(source))


def download_folder(
    session: Session, source: str, target: Path, select: Callable[[list[str]], Sequence[str]] = list
) -> list[str]:
    """Copy the folders and regular files that `select` keeps. Returns a line for each thing that was left out."""
    names, notes = _list(session, source)
    # Harbor's reward files come first, so that a flood of others cannot crowd them out.
    names = sorted(select(names), key=lambda name: (name not in ("reward.txt", "reward.json"), name.count("/"), name))
    if len(names) > MAX_ENTRIES:
        notes.append(f"all but {MAX_ENTRIES} entries")
    target.mkdir(parents=True, exist_ok=True)
    root, left = target.resolve(), MAX_BYTES
    for name in names[:MAX_ENTRIES]:
        try:
            path = _beneath(root, name)
            if name.endswith("/"):
                path.mkdir(parents=True, exist_ok=True)
                continue
            content = session.sandbox.read_file(posixpath.join(source, name))
            if (left := left - len(content)) < 0:
                return [*notes, f"{name!r} and the rest: more than {MAX_BYTES >> 20} MB in all"]
            _write(path, content)
        except OSError as error:
            notes.append(f"{name[:200]!r}: {error.strerror or error}")
    return notes


def is_excluded(name: str, patterns: Sequence[str]) -> bool:
    """As by `tar --exclude`, where a pattern may match any run of a path's parts."""
    path = f"/./{name.rstrip('/')}/"
    return any(fnmatch.fnmatchcase(path, f"*/{pattern.rstrip('/')}/*") for pattern in patterns)


def _list(session: Session, folder: str) -> tuple[list[str], list[str]]:
    """A folder's name ends in a slash."""
    kind = "if [[ -L $n ]]; then k=o; elif [[ -d $n ]]; then k=d; elif [[ -f $n ]]; then k=f; else k=o; fi"
    each = f"for n in **; do {kind}; printf '%s\\0' \"$k$n\"; done"
    done = session.run(
        f"(cd -- {quote(folder)} || exit; shopt -s globstar dotglob nullglob; {each})", _SECONDS, 4 << 20
    )
    if done.exit_code:
        raise OSError(f"Cannot list {folder} in the sandbox: {done.stderr.text().strip()[-300:]}")
    entries = [os.fsdecode(entry) for entry in done.stdout.head.split(b"\0")[:-1]]
    names = [entry[1:] + "/" * entry.startswith("d") for entry in entries if entry.startswith(("d", "f"))]
    notes = [f"{entry[1:200]!r}: a link or a special file" for entry in entries if entry.startswith("o")]
    return names, notes + ["the end of a listing that is too long"] * bool(done.stdout.omitted)


def _beneath(root: Path, name: str) -> Path:
    """The sandbox wrote the listing, so a name may be anything."""
    parts = name.removesuffix("/").split("/")
    if len(parts) > _MAX_DEPTH or {"", ".", ".."} & set(parts):
        raise OSError("not a plain path inside the folder")
    path = root.joinpath(*parts)
    if Path(os.path.realpath(path)) != path:
        raise OSError("it would be written through a link")
    return path


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o644), "wb") as file:
        file.write(content)

"""Listing and writing a sandbox's files, through process 1."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from envdeploy.sandbox.control.supervisor import NoResponse, quote
from envdeploy.sandbox.shell.session import Session

_ENTRIES = 160
_PER_FOLDER = 24
_TREE_BYTES = 4000
_PIECE = 1 << 17


def list_tree(session: Session, root: str) -> str | None:
    """The top levels of a folder, indented, or None if they are as this process 1 last listed them."""
    answer = session.ask(f"say_tree {quote(root.rstrip('/'))} {_ENTRIES} {_PER_FOLDER}")
    if not answer:
        return None
    # The listing is breadth first, so what the budget cuts is the deepest.
    rows: list[tuple[list[str], str]] = []
    left = _TREE_BYTES
    for line in answer.decode(errors="replace").split("\n")[:-2]:
        path, unlisted, count = line.removeprefix(root.rstrip("/")).partition("//")
        parts = path.strip("/").split("/") if path else []
        name = f"... {count} more" if unlisted else "".join(parts[-1:])[:80] + "/" * path.endswith("/")
        parts += ["\U0010ffff"] * bool(unlisted)
        text = "  " * len(parts) + "".join(letter if letter.isprintable() else "?" for letter in name)
        left -= len(text.encode()) + 1
        if left < 0:
            rows.append((["\U0010ffff"] * 2, "  ..."))
            break
        rows.append((parts, text))
    return "\n".join([root.rstrip("/") + "/", *(text for _, text in sorted(rows))])


def write_file(session: Session, path: str, content: bytes) -> None:
    """Write a file in place, so that it keeps its mode and links. Raises OSError."""
    folder = quote(posixpath.dirname(path))
    _attempt(session, f"{{ [[ -d {folder} ]] || mkdir -p -- {folder}; }} && : >{quote(path)}", path)
    for start in range(0, len(content), _PIECE):
        piece = content[start : start + _PIECE].decode(errors="surrogateescape")
        # printf makes one system call for each line. echo does not, but knows no NUL, and takes "-n" for an option.
        if "\0" in piece or not piece.strip("-neE"):
            writer = "printf %b " + quote(piece.replace("\\", "\\\\").replace("\0", "\\0000"))
        else:
            writer = f"echo -n {quote(piece)}"
        _attempt(session, f"{writer} >>{quote(path)}", path)


def set_executable(session: Session, path: str, executable: bool) -> None:
    _attempt(session, f"chmod {'+' if executable else '-'}x -- {quote(path)}", path)


def check_writable(session: Session, paths: Sequence[str]) -> None:
    """Raise OSError for a link to nothing, or for two names of one file, which could not be written apart."""
    test = 'seen=(); for a in {}; do [[ -L $a && ! -e $a ]] && say "L$a is a link to nothing"; [[ -e $a ]] || continue;'
    test += 'for b in "${{seen[@]}}"; do [[ $a -ef $b ]] && say "L$a and $b are one file"; done; seen+=("$a"); done'
    if answer := _ask(session, test.format(" ".join(map(quote, paths))), "The patch"):
        raise OSError(answer.decode(errors="replace").partition("\n")[0])


def copy_mode(session: Session, source: str, target: str) -> None:
    _attempt(session, f"chmod --reference={quote(source)} -- {quote(target)}", target)


def missing_folder(session: Session, path: str) -> str | None:
    """The highest folder that writing `path` would make."""
    for folder in reversed(PurePosixPath(path).parents):
        if _ask(session, f"[[ -e {quote(str(folder))} || -L {quote(str(folder))} ]] || say L", path):
            return str(folder)
    return None


def remove(session: Session, path: str) -> None:
    _attempt(session, f"rm -rf -- {quote(path)}", path)


def replace_folder(session: Session, folder: str, files: Mapping[str, bytes]) -> None:
    # A user who is not root can empty the folder, but not remove it.
    name = quote(folder)
    _attempt(session, f"chmod -R u+rwX -- {name}; rm -rf -- {name}; left=({name}/*); ((${{#left[@]}} == 0))", folder)
    for name, content in files.items():
        write_file(session, f"{folder}/{name}", content)
        set_executable(session, f"{folder}/{name}", True)


def _attempt(session: Session, command: str, path: str) -> None:
    report = "{ say Lfailed; say_lines </proc/1/fd/8; }"
    if answer := _ask(session, f"{{ {command}; }} <&7 2>/proc/1/fd/8 || {report}", path):
        raise OSError(f"{path}: {answer.decode(errors='replace').strip().rpartition(': ')[2][-200:]}")


def _ask(session: Session, text: str, path: str) -> bytes:
    try:
        return session.ask(text)
    except NoResponse as no_response:
        raise OSError(f"{path}: the sandbox stopped answering") from no_response

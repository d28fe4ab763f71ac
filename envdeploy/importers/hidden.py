"""A benchmark's own scripts and data, as a task's hidden verifier or as its reference solution."""

import base64
import codecs
import hashlib
import os
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from shlex import quote

from envdeploy.episode.actions.refusal import MAX_ACTION_BYTES
from envdeploy.errors import UsageError
from envdeploy.importers.task_writer import Content, Draft

_SCRIPTS = Path(__file__).with_name("scripts")
_LITTER = (".git", "__pycache__", ".DS_Store")


def script(name: str) -> str:
    """The text of one of the scripts that are copied into task folders."""
    return (_SCRIPTS / name).read_text()


def read_tree(folder: Path, root: Path) -> dict[str, bytes]:
    """The files under `folder` by relative name. Links are followed, as far as they stay under `root`."""
    return {file.relative_to(folder).as_posix(): read_file(file) for file in _walk(folder, root.resolve(), ())}


def read_file(file: Path) -> bytes:
    """A file's bytes. A shell script loses the BOM and CRLF with which no shell would run it."""
    try:
        data = file.read_bytes()
    except OSError as error:
        raise UsageError(f"{file}: cannot be read: {error.strerror}") from None
    if file.suffix == ".sh" and b"\0" not in data:
        data = data.removeprefix(codecs.BOM_UTF8)
        return data.replace(b"\r\n", b"\n") if data.partition(b"\n")[0].endswith(b"\r") else data
    return data


def verifier_files(runner: str, files: Mapping[str, bytes]) -> dict[str, Content]:
    """A verifier/ whose run.sh is the script `runner`, and from which `copy_hidden` restores `files`."""
    made: dict[str, Content] = {"verifier/run.sh": script(runner), "verifier/hidden.sh": script("hidden.sh")}
    return made | {f"verifier/files/{name}": data for name, data in files.items()}


def add_solution(draft: Draft, files: Mapping[str, bytes], folder: str, command: str) -> None:
    """Give the draft a reference that writes `files` into `folder`, where only the oracle has them, and runs one."""
    lines = ["("]
    for name, data in files.items():
        path = posixpath.join(folder, name)
        lines += [f"mkdir -p {quote(posixpath.dirname(path))}", _here_document(quote(path), data)]
    text = "\n".join([*lines, f"chmod -R u+x {quote(folder)}/*", command, ")\n"])
    if len(text.encode(errors="surrogateescape")) < MAX_ACTION_BYTES:
        draft.files["solution.sh"] = text
    else:
        draft.notes.append("the reference's files do not fit in one action of 4 MB, so there is no solution.sh.")


def _here_document(path: str, data: bytes) -> str:
    end = f"END_{hashlib.sha256(data).hexdigest()[:12]}"
    text = data.decode(errors="replace")
    if text.endswith("\n") and text.replace("\n", "").replace("\t", "").isprintable() and text.encode() == data:
        return f"cat >{path} <<'{end}'\n{text}{end}"
    return f"base64 -d >{path} <<'{end}'\n{base64.encodebytes(data).decode()}{end}"


def _walk(path: Path, root: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root) or real in above or not real.exists():
        raise UsageError(f"{path} is a link that is broken, goes round in a circle or leads out of {root}")
    if real.is_dir():
        for child in sorted(path.iterdir()):
            if child.name not in _LITTER:
                yield from _walk(child, root, (*above, real))
    elif real.is_file():
        yield path

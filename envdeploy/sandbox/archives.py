"""Small tar archives, made from files in memory."""

import hashlib
import io
import tarfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from envdeploy import folders
from envdeploy.writing import replacing


def digest(*parts: str | bytes) -> str:
    """A short name for a cached thing, from all that it depends on."""
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()[:20]


def tar_bytes(entries: Iterable[tuple[str, bytes]], mode: int = 0o644) -> bytes:
    """An archive of these files. A name that ends in a slash is a folder, and a script is executable."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in entries:
            entry = tarfile.TarInfo(name.strip("/"))
            entry.mtime, entry.size, entry.mode = 1_700_000_000, len(content), mode
            if content.startswith(b"#!"):
                entry.mode |= 0o111
            if name.endswith("/"):
                entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def archive_of(files: Mapping[str, bytes]) -> Path:
    """The same as a cached file, named after its content."""
    content = tar_bytes(sorted(files.items()))
    path = folders.home() / "images" / f"files-{digest(content)}.tar"
    if not path.exists():
        with replacing(path) as partial:
            partial.write_bytes(content)
    return path

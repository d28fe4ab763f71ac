"""The cache's files. Each holds one answer and then its description, so one rename stores both."""

import contextlib
import fcntl
import hashlib
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

_MARK = b"envdeploy-package-1"
_BLOCK = 4096
# A file's modification time is its rank: its last use, plus a bonus for each episode that used it.
_BONUS, _LARGEST_BONUS = 6 * 3600, 14 * 86400


@dataclass(frozen=True)
class Entry:
    """A stored answer. It is held open, so that eviction and replacement cannot disturb its reader."""

    file: BinaryIO
    key: str
    status: int
    headers: dict[str, str]
    size: int
    sha256: str
    source: str
    fetched: float

    def read(self) -> bytes:
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        for offset in range(0, self.size, 1 << 20):
            yield os.pread(self.file.fileno(), min(1 << 20, self.size - offset), offset)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.file.close()


class PartialEntry:
    """An answer being written. It is locked, which tells it from the remains of a killed process."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self.path = store.folder / "partial" / os.urandom(12).hex()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.file = open(self.path, "x+b")  # noqa: SIM115
        with contextlib.suppress(OSError):  # Some network filesystems have no locks.
            fcntl.flock(self.file, fcntl.LOCK_EX)
        self.size = 0
        self.sha256 = hashlib.sha256()

    def write(self, data: bytes) -> None:
        self.file.write(data)
        self.file.flush()
        self.sha256.update(data)
        self.size += len(data)

    def restart(self) -> None:
        self.file.seek(0)
        self.file.truncate()
        self.size, self.sha256 = 0, hashlib.sha256()

    def commit(self, key: str, status: int, headers: dict[str, str], source: str) -> None:
        facts = {"key": key, "status": status, "headers": headers, "size": self.size, "source": source}
        description = json.dumps(facts | {"sha256": self.sha256.hexdigest(), "fetched": time.time()}).encode()
        self.file.write(description + len(description).to_bytes(4) + _MARK)
        self.file.flush()
        os.fsync(self.file.fileno())
        target = self._store.path(key)
        target.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):
            rank = max(target.stat().st_mtime, time.time())
            os.utime(self.path, (rank, rank))
        self.path.replace(target)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink()
        with contextlib.suppress(OSError):
            self.file.close()


class Store:
    """Safe to share between processes, and to copy: nothing in it depends on where it lies."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "packages" / "v1"

    def path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode()).hexdigest()
        return self.folder / "files" / name[:2] / name[2:]

    def open(self, key: str) -> Entry | None:
        """The entry under `key`. One that is cut short, as by an interrupted copy, counts as absent."""
        try:
            file = open(self.path(key), "rb")  # noqa: SIM115
        except FileNotFoundError:
            return None
        with contextlib.suppress(OSError, ValueError, TypeError):
            end = file.seek(-4 - len(_MARK), os.SEEK_END)
            length, mark = int.from_bytes(file.read(4)), file.read()
            if mark == _MARK:
                file.seek(end - length)
                entry = Entry(file, **json.loads(file.read(length)))
                if (entry.key, entry.size) == (key, end - length):
                    return entry
        file.close()
        return None

    def promote(self, entry: Entry) -> None:
        """Count one more episode's use."""
        with contextlib.suppress(OSError):  # A cache used offline may be read-only.
            now = time.time()
            rank = min(max(os.fstat(entry.file.fileno()).st_mtime, now) + _BONUS, now + _LARGEST_BONUS)
            os.utime(entry.file.fileno(), (rank, rank))

    def scan(self) -> list[tuple[float, int, Path]]:
        """Every file's rank, size and path."""
        found = []
        for path in self.folder.glob("files/*/*"):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                found.append((status.st_mtime, max(status.st_size, _BLOCK), path))
        return found

    def trim(self, cap: int) -> int:
        """If the files exceed `cap` bytes, remove the least used until a tenth of it is free. Returns what is left."""
        files = sorted(self.scan())
        total = sum(size for _, size, _ in files)
        if total > cap:
            for _, size, path in files:
                if total <= cap * 0.9:
                    break
                path.unlink(missing_ok=True)
                total -= size
        return total

    def sweep(self) -> int:
        """Remove what killed processes were writing. Returns how many files that was."""
        removed = 0
        for path in self.folder.glob("partial/*"):
            with contextlib.suppress(OSError), open(path, "r+b") as file:
                status = os.fstat(file.fileno())
                # A new draft is empty until it is locked.
                if status.st_size or status.st_mtime < time.time() - 60:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()
                    removed += 1
        return removed

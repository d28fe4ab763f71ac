"""Finding a package's published hash in a large compressed index, which is unpacked only once."""

import asyncio
import bz2
import collections
import contextlib
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from typing import Any

import zstandard

from envdeploy.packages.fetch.downloads import Digest
from envdeploy.packages.fetch.store import Entry

_TABLES_IN_MEMORY = 32
_DEBIAN = re.compile(rb"\n(Filename|SHA256): (\S+)")
_CONDA = re.compile(rb'"(?:([^"/]+\.(?:conda|tar\.bz2))"\s*:\s*\{|sha256"\s*:\s*"([0-9a-f]{64})")')

Reader = Callable[[Any], Iterator[tuple[bytes, bytes]]]


def debian_packages(index: Any) -> Iterator[tuple[bytes, bytes]]:
    for block in blocks(index, b"\n\n"):
        for stanza in block.split(b"\n\n"):
            fields = dict(_DEBIAN.findall(b"\n" + stanza))
            if len(fields) == 2:
                yield fields[b"Filename"].removeprefix(b"./"), fields[b"SHA256"]


def conda_packages(index: Any) -> Iterator[tuple[bytes, bytes]]:
    # Parsing conda-forge's index as JSON would take gigabytes, and stall every episode for seconds.
    name = b""
    for block in blocks(index, b"}"):
        for filename, sha256 in _CONDA.findall(block):
            if filename:
                name = filename
            elif name:
                yield name, sha256
                name = b""


class Digests:
    def __init__(self) -> None:
        self._tables: collections.OrderedDict[str, asyncio.Task[bytes]] = collections.OrderedDict()

    async def find(self, index: Entry, reader: Reader, filename: str) -> Digest | None:
        """The hash that `index` gives for a file. Closes `index`."""
        if task := self._tables.pop(index.sha256, None):
            index.file.close()
        else:
            task = asyncio.create_task(asyncio.to_thread(_tabulate, index, reader))
        self._tables[index.sha256] = task
        if len(self._tables) > _TABLES_IN_MEMORY:
            self._tables.popitem(last=False)
        table, needle = await asyncio.shield(task), f"\n{filename} ".encode()
        if (found := table.find(needle)) < 0:
            return None
        start = found + len(needle)
        return "sha256", table[start : start + 64].decode()


def _tabulate(index: Entry, reader: Reader) -> bytes:
    """One string takes a quarter of the memory of a dictionary, and is searched only before a download."""
    table = io.BytesIO()
    # No client can read a damaged index either.
    with index, contextlib.suppress(OSError, EOFError, lzma.LZMAError, zstandard.ZstdError):
        for name, sha256 in reader(unpacked(index)):
            table.write(b"\n%s %s" % (name, sha256))
    return table.getvalue()


def unpacked(index: Entry) -> Any:
    """A stream of the index's text."""
    body: Any = io.BufferedReader(_Body(index))
    start = body.peek(4)
    openers: dict[bytes, Callable[[Any], Any]] = {
        b"\xfd7z": lzma.open, b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\x28\xb5\x2f\xfd": zstandard.open,
    }  # fmt: skip
    return next((opener(body) for magic, opener in openers.items() if start.startswith(magic)), body)


def blocks(stream: Any, boundary: bytes) -> Iterator[bytes]:
    """The whole stream, in pieces that end with `boundary`."""
    rest = b""
    while chunk := stream.read(1 << 18):
        block, end, rest = (rest + chunk).rpartition(boundary)
        yield block + end
    yield rest


class _Body(io.RawIOBase):
    """An entry's file without the description at its end."""

    def __init__(self, entry: Entry) -> None:
        self._file, self._left = entry.file, entry.size
        self._file.seek(0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(min(len(buffer), self._left))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)

"""Stored mirrors, unpacked in the scratch folder so that git can serve them, as they stood on a lease's date."""

import asyncio
import collections
import contextlib
import datetime
import hashlib
import os
import shutil
import signal
import subprocess
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from pathlib import Path

from envdeploy.errors import SetupError
from envdeploy.packages.fetch.store import Entry
from envdeploy.packages.refusals import Refusal
from envdeploy.packages.registries.latest import end_of

_MOST_KEPT = 64
_CONFIG = """[core]
bare = true
[pack]
threads = 1
[gc]
auto = 0
[maintenance]
auto = false
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
[uploadpackfilter "sparse:oid"]
allow = false
"""


class GitFailed(Refusal):
    def __init__(self, command: str) -> None:
        super().__init__(502, f"The package cache's git {command} fails on this repository.")


async def git(folder: Path, *arguments: str, feed: Iterable[bytes] = (), version: int = 0) -> AsyncGenerator[bytes]:
    """The output of git, which has none of this machine's settings. The caller closes it."""
    variables = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_PROTOCOL": f"version={version}", "GIT_DIR": str(folder)}
    try:
        process = await asyncio.create_subprocess_exec(
            "git",
            *arguments,
            env=variables | {"PATH": os.environ.get("PATH", os.defpath)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            limit=1 << 18,
        )
    except FileNotFoundError:
        raise SetupError("The package cache needs git on this machine to serve a git repository.") from None
    assert process.stdin and process.stdout
    feeding = asyncio.create_task(_write(process.stdin, feed))
    try:
        while chunk := await process.stdout.read(1 << 18):
            yield chunk
        if await process.wait():
            raise GitFailed(arguments[0])
    finally:
        feeding.cancel()
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.stdout.read()  # Or its pipe would stay open.


class Repository:
    """One mirror, and the views of it that leases have needed."""

    def __init__(self, folder: Path, entry: Entry) -> None:
        self.folder, self.size, self.users = folder, entry.size, 0
        self._facts = entry.headers
        self._whole = folder / "whole"
        self._made: set[object] = set()
        self._lock = asyncio.Lock()

    async def add(self, pack: Entry) -> None:
        async with self._lock:
            if not self._made:
                self._make(self._whole, self._facts["refs"])
            if pack.size and pack.sha256 not in self._made:
                await _output(self._whole, "index-pack", "--stdin", feed=pack.chunks())
            self._made.add(pack.sha256)

    async def missing(self, names: Iterable[str]) -> list[str]:
        found = await _output(self._whole, "cat-file", "--batch-check", feed=["\n".join(names).encode()])
        return [line[:40] for line in found.split("\n") if line.endswith(" missing")]

    async def view(self, day: datetime.date | None, only_tip: bool) -> Path:
        """A repository with the branches and tags of that day, or with no more than the default branch's commit."""
        if day is None:
            return self._whole
        dated, tip = self.folder / str(day), self.folder / f"{day}-tip"
        async with self._lock:
            if dated not in self._made:
                self._make(dated, await self._refs_on(day))
                (dated / "objects/info/alternates").write_text("../../whole/objects\n")
                self._made.add(dated)
            if only_tip and tip not in self._made:
                self._make(tip, "", is_whole=False)  # With objects of its own, since git serves any that it has.
                branch = os.fsdecode(self._facts["head"].encode("latin-1"))
                await _output(tip, "fetch", "--depth=1", "--no-tags", dated.as_uri(), f"{branch}:{branch}")
                self._made.add(tip)
        return tip if only_tip else dated

    async def _refs_on(self, day: datetime.date) -> str:
        end, refs = int(end_of(day)) - 1, ""
        listing = await _output(self._whole, "for-each-ref", "--format=%(objectname) %(creatordate:unix) %(refname)")
        for commit, moment, name in (line.split(" ") for line in listing.split("\n") if line):
            if int(moment or 0) > end:
                earlier = ("rev-list", "-1", "--first-parent", f"--min-age={end}", commit)
                commit = (await _output(self._whole, *earlier)).strip() if name.startswith("refs/heads/") else ""
            refs += f"{commit} {name}\n" if commit else ""
        return refs

    def _make(self, folder: Path, refs: str, is_whole: bool = True) -> None:
        shutil.rmtree(folder, ignore_errors=True)  # Whoever began it may have hung up.
        for name in ("objects/info", "objects/pack", "refs"):
            (folder / name).mkdir(parents=True)
        files = {"config": _CONFIG, "HEAD": f"ref: {self._facts['head']}\n", "packed-refs": refs}
        if not is_whole:  # Its clients may not come back for what a filter left out.
            files["config"] += "[uploadpack]\nallowFilter = false\n"
        elif self._facts["shallow"]:
            files["shallow"] = self._facts["shallow"]
        for name, text in files.items():
            (folder / name).write_text(text, encoding="latin-1")


class Repositories:
    """Keeps those that are in use, and of the others the latest that fit in `room` bytes."""

    def __init__(self, folder: Path, room: int) -> None:
        self._folder, self._room = folder, room
        self._kept: collections.OrderedDict[str, Repository] = collections.OrderedDict()

    @contextlib.asynccontextmanager
    async def unpacked(self, mirror: Entry) -> AsyncIterator[Repository]:
        name = hashlib.sha256(repr((mirror.sha256, mirror.headers)).encode()).hexdigest()[:24]
        repository = self._kept.pop(name, None) or Repository(self._folder / name, mirror)
        self._kept[name] = repository
        repository.users += 1
        try:
            for other, idle in list(self._kept.items()):
                is_full = len(self._kept) > _MOST_KEPT or sum(each.size for each in self._kept.values()) > self._room
                if is_full and not idle.users:
                    shutil.rmtree(self._kept.pop(other).folder, ignore_errors=True)
            await repository.add(mirror)
            yield repository
        finally:
            repository.users -= 1


async def _output(folder: Path, *arguments: str, feed: Iterable[bytes] = ()) -> str:
    async with contextlib.aclosing(git(folder, *arguments, feed=feed)) as output:
        return b"".join([chunk async for chunk in output]).decode("latin-1")


async def _write(pipe: asyncio.StreamWriter, chunks: Iterable[bytes]) -> None:
    with contextlib.closing(pipe), contextlib.suppress(ConnectionError):
        for chunk in chunks:
            pipe.write(chunk)
            await pipe.drain()

"""Bytecode for the wheels that pip installs, made once from the registry's own files. No episode has a part in it."""

import asyncio
import contextlib
import functools
import logging
import marshal
import zipfile
from asyncio.subprocess import PIPE

from aiohttp import web

from envdeploy.packages.fetch.downloads import Download, Downloads, Resource
from envdeploy.packages.fetch.store import Entry
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Refusal

# Less is compiled in a twentieth of a second, and more would crowd the sandbox's memory.
_SOURCE_BYTES = range(200_000, 100_000_000)
_MOST_WAITING = 100
_log = logging.getLogger(__name__)


class Bytecode:
    """Nobody waits for a bundle: pip compiles for itself until there is one, so a failure here only costs time."""

    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._failed: set[str] = set()
        self._turn = asyncio.Lock()
        self._compiling: asyncio.subprocess.Process | None = None

    def answer(self, lease: LeaseState, wheel: str) -> Resource | web.Response:
        """Only for a wheel that this lease was given, so it learns nothing of others, and their rules hold."""
        if not lease.compiler or wheel not in lease.wheels:
            return web.Response(status=404)
        python, *command = lease.compiler
        key = f"bytecode/{python}/{lease.wheels[wheel]}"
        fill = functools.partial(self._fill, lease.wheels[wheel], command)
        resource = Resource(key, f"the bytecode of {wheel}", fill, is_derived=True)
        if self._downloads.has(key):
            return resource
        if key not in self._jobs and key not in self._failed and len(self._jobs) < _MOST_WAITING:
            self._jobs[key] = asyncio.create_task(self._make(resource))
        return web.Response(status=202 if key in self._jobs else 404)

    def close(self) -> None:
        if self._compiling:
            with contextlib.suppress(ProcessLookupError):
                self._compiling.kill()

    async def _make(self, resource: Resource) -> None:
        """Under a lease of its own, since the episode may end first, and must be charged nothing."""
        own = LeaseState({"as_of": None, "allow_hosts": [], "apt_sources": "", "withheld": []}, self._downloads.cap)
        try:
            (await self._downloads.get(own, resource)).file.close()
        except Refusal as refusal:
            if refusal.status != 410:
                self._failed.add(resource.key)
                _log.warning("Making %s: %s", resource.what, refusal)
        finally:
            del self._jobs[resource.key]

    async def _fill(self, wheel_key: str, command: list[str], download: Download) -> None:
        async with self._turn:
            if (wheel := self._downloads.store.open(wheel_key)) is None:
                raise Refusal(410, "The wheel has been evicted.")
            if (modules := await asyncio.to_thread(_modules, wheel)) is None:
                await download.write(marshal.dumps({}))
                return
            process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
            self._compiling = process
            bundle, errors = await process.communicate(modules)
        if process.returncode:
            raise Refusal(422, errors.decode(errors="replace").strip().rpartition("\n")[2])
        await download.write(bundle)


def _modules(wheel: Entry) -> bytes | None:
    """The texts of a wheel's modules, if they are worth a bundle."""
    with wheel, contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(wheel.file) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".py")]
        if sum(member.file_size for member in members) in _SOURCE_BYTES:
            return marshal.dumps([archive.open(member).read(member.file_size) for member in members], 4)
    return None

"""conda packages: conda-forge, and the channels that the host's user lists."""

import asyncio
import contextlib
import datetime
import platform
import re
from urllib.parse import quote

import zstandard
from aiohttp import web

from envdeploy.errors import SetupError
from envdeploy.packages import host
from envdeploy.packages.fetch.digests import Digests, blocks, conda_packages, unpacked
from envdeploy.packages.fetch.downloads import Digest, Download, Downloads, Resource
from envdeploy.packages.fetch.store import Entry
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Denied, Miss, Refusal
from envdeploy.packages.registries import latest, stand_ins
from envdeploy.packages.registries.conda_releases import CondaReleases
from envdeploy.packages.withholding import reason

_INDEX_SECONDS = 1800
_INDEXES = ("repodata.json.zst", "repodata.json.bz2", "repodata.json", "current_repodata.json")
_NATIVE = "linux-aarch64" if platform.machine() in ("aarch64", "arm64") else "linux-64"
_RELEASES_IN_MEMORY = 3
_PATH = re.compile(r"(\w[\w.-]*(?:/label/\w[\w.-]*)?)/(noarch|[a-z]+-\w+)/(\w[\w.+!=-]{0,250})", re.ASCII)


class Conda:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._digests = Digests()
        self._settings: host.CondaChannels | None = None
        self._releases: dict[str, asyncio.Task[CondaReleases]] = {}

    async def answer(self, lease: LeaseState, path: str) -> Resource | web.Response:
        match = _PATH.fullmatch(path)
        # Clients fall back from shards and patches to the whole index, which serves any later solve offline.
        if not match or not (match[3] in _INDEXES or match[3].endswith((".conda", ".tar.bz2"))):
            raise Absent("That file of the conda channel")
        channel, subdir, name = match.groups()
        if name not in _INDEXES and lease.withheld.covers(package := name.rsplit("-", 2)[0]):
            lease.notify(reason(package))
            return web.Response(body=stand_ins.conda_package(name))
        if lease.latest_on and "/label/" in channel:
            raise Denied(f"The labels of a conda channel keep old releases. {latest.rule(lease.latest_on)}")
        resource = await self._resource(channel, subdir, name)
        if name in _INDEXES:
            is_edited = lease.withheld.names or lease.latest_on
            return await self._edited(lease, resource, channel, subdir) if is_edited else resource
        if day := lease.latest_on:
            _, releases = await self._current(lease, day, channel, subdir)
            if releases.is_late(name.encode()):
                raise Denied(f"{name} was released after {day}, the date of this task.")
            if releases.is_old(name.encode()):
                raise Denied(f"{name} is an older release. {latest.rule(day)}")
        return resource

    async def _resource(self, channel: str, subdir: str, name: str) -> Resource:
        path = f"{channel}/{subdir}/{name}"
        address = "" if self._downloads.offline else await self._address(channel)

        async def register() -> str:
            proxies = self._settings.proxies if self._settings else {}
            return await self._downloads.outbound.register(address, proxy=proxies.get(address.partition(":")[0], ""))

        async def fill(download: Download) -> None:
            base = await register()
            digest = None if name in _INDEXES else await self._published(f"{channel}/{subdir}", name)
            # The label is the agent's choice, so it is no part of a request known to be good.
            root = base if channel in self._channels else base.rpartition("/label/")[0]
            probes = [f"{root}/noarch/repodata.json{ending}" for ending in ("", ".zst")]
            await download.fetch(f"{base}/{subdir}/{quote(name)}", probes, digest)

        life = _INDEX_SECONDS if name in _INDEXES else None
        return Resource(
            f"conda/{path}", f"the conda file {path}", fill, life, address.rpartition("@")[2], control=register
        )

    async def _current(
        self, lease: LeaseState, day: datetime.date, channel: str, subdir: str
    ) -> tuple[str, CondaReleases]:
        """What is current in the channel, and a name that changes when that does."""
        with contextlib.ExitStack() as stack:
            found = [await self._index(lease, stack, channel, each) for each in sorted({subdir, "noarch", _NATIVE})]
            indexes = [index for index in found if index]
            key = " ".join([str(day), *(index.sha256 for index in indexes)])
            if (task := self._releases.pop(key, None)) is None:
                task = asyncio.create_task(asyncio.to_thread(_read_releases, stack.pop_all(), indexes, day))
        self._releases[key] = task
        if len(self._releases) > _RELEASES_IN_MEMORY:
            del self._releases[next(iter(self._releases))]
        return key, await asyncio.shield(task)

    async def _index(self, lease: LeaseState, stack: contextlib.ExitStack, channel: str, subdir: str) -> Entry | None:
        """The whole index, or None if the channel has none for that platform."""
        for name in ("repodata.json.zst", "repodata.json"):
            try:
                entry = await self._downloads.get(lease, await self._resource(channel, subdir, name))
            except Refusal as refusal:
                if refusal.status != 404 or (isinstance(refusal, Miss) and name == "repodata.json"):
                    raise
            else:
                stack.enter_context(entry)
                return entry
        return None

    async def _edited(self, lease: LeaseState, index: Resource, channel: str, subdir: str) -> Resource:
        """The index must give the stand-ins' hashes, which clients check, and lead no solver to a refused release."""
        if index.key.endswith(".bz2"):  # It takes a minute to pack, and clients fall back to the plain index.
            raise Absent("That file of the conda channel")
        with await self._downloads.get(lease, index) as entry:
            key = f"{index.key} {entry.sha256} without {' '.join(lease.withheld.names)}"
        releases = None
        if lease.latest_on:
            lease.notify(latest.rule(lease.latest_on))  # Told to be quiet, micromamba fails without a word.
            current, releases = await self._current(lease, lease.latest_on, channel, subdir)
            key += f" current on {current}"

        async def fill(download: Download) -> None:
            original = self._downloads.store.open(index.key)
            if original is None:
                raise FileNotFoundError(f"{index.what} was removed from the store")
            packer = zstandard.ZstdCompressor(level=1).compressobj() if index.key.endswith(".zst") else None
            with original:
                edited = blocks(unpacked(original), b"}")
                if lease.withheld.names:
                    edited = (stand_ins.conda_index(part, lease.withheld) for part in edited)
                if releases:
                    edited = releases.marked(edited)
                packed = map(packer.compress, edited) if packer else edited
                while (data := await asyncio.to_thread(next, packed, None)) is not None:
                    await download.write(data)
            await download.write(packer.flush() if packer else b"")

        # A client that kept the index would not ask again, and its agent would not be told the rule.
        headers = {"Cache-Control": "max-age=0"} if releases else {}
        return Resource(key, index.what, fill, headers=headers, is_derived=True)

    @property
    def _channels(self) -> dict[str, str]:
        return self._settings.channels if self._settings else {}

    async def _address(self, channel: str) -> str:
        try:
            self._settings = self._settings or await asyncio.to_thread(host.conda)
        except (AttributeError, ImportError, LookupError, TypeError) as error:
            raise SetupError(f"Cannot make out this host's conda channels: {error}") from error
        if channel in self._channels:
            return self._channels[channel]
        name, slash, label = channel.partition("/")
        if name not in self._channels:
            raise Denied(f"The conda channel {name} is not available here. Use {' or '.join(self._channels)}.")
        return self._channels[name] + slash + label

    async def _published(self, folder: str, name: str) -> Digest | None:
        for index_name in _INDEXES:
            index = self._downloads.store.open(f"conda/{folder}/{index_name}")
            if index and (digest := await self._digests.find(index, conda_packages, name)):
                return digest
        return None


def _read_releases(opened: contextlib.ExitStack, indexes: list[Entry], day: datetime.date) -> CondaReleases:
    with opened:
        return CondaReleases(indexes, day)

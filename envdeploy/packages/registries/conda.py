"""conda packages: conda-forge, and the channels that the host's user lists."""

import asyncio
import re
from urllib.parse import quote

import zstandard
from aiohttp import web

from envdeploy.errors import SetupError
from envdeploy.packages import host
from envdeploy.packages.fetch.digests import Digests, blocks, conda_packages, unpacked
from envdeploy.packages.fetch.downloads import Digest, Download, Downloads, Resource
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Denied
from envdeploy.packages.registries import stand_ins
from envdeploy.packages.withholding import reason

_INDEX_SECONDS = 1800
_INDEXES = ("repodata.json.zst", "repodata.json.bz2", "repodata.json", "current_repodata.json")
_PATH = re.compile(r"(\w[\w.-]*(?:/label/\w[\w.-]*)?)/(noarch|[a-z]+-\w+)/(\w[\w.+!=-]{0,250})", re.ASCII)


class Conda:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._digests = Digests()
        self._settings: host.CondaChannels | None = None

    async def answer(self, lease: LeaseState, path: str) -> Resource | web.Response:
        match = _PATH.fullmatch(path)
        # Clients fall back from shards and patches to the whole index, which serves any later solve offline.
        if not match or not (match[3] in _INDEXES or match[3].endswith((".conda", ".tar.bz2"))):
            raise Absent("That file of the conda channel")
        channel, platform, name = match.groups()
        if name not in _INDEXES and lease.withheld.covers(package := name.rsplit("-", 2)[0]):
            lease.notify(reason(package))
            return web.Response(body=stand_ins.conda_package(name))
        address = "" if self._downloads.offline else await self._address(channel)

        async def register() -> str:
            proxies = self._settings.proxies if self._settings else {}
            return await self._downloads.outbound.register(address, proxy=proxies.get(address.partition(":")[0], ""))

        async def fill(download: Download) -> None:
            base = await register()
            digest = None if name in _INDEXES else await self._published(f"{channel}/{platform}", name)
            # The label is the agent's choice, so it is no part of a request known to be good.
            root = base if channel in self._channels else base.rpartition("/label/")[0]
            probes = [f"{root}/noarch/repodata.json{ending}" for ending in ("", ".zst")]
            await download.fetch(f"{base}/{platform}/{quote(name)}", probes, digest)

        life = _INDEX_SECONDS if name in _INDEXES else None
        resource = Resource(
            f"conda/{path}", f"the conda file {path}", fill, life, address.rpartition("@")[2], control=register
        )
        return await self._with_stand_ins(lease, resource) if name in _INDEXES and lease.withheld.names else resource

    async def _with_stand_ins(self, lease: LeaseState, index: Resource) -> Resource:
        """Clients hold a package to the hash in the index, so the index must give the stand-ins' hashes."""
        if index.key.endswith(".bz2"):  # It takes a minute to pack, and clients fall back to the plain index.
            raise Absent("That file of the conda channel")
        with await self._downloads.get(lease, index) as entry:
            key = f"{index.key} {entry.sha256} without {' '.join(lease.withheld.names)}"

        async def fill(download: Download) -> None:
            original = self._downloads.store.open(index.key)
            if original is None:
                raise FileNotFoundError(f"{index.what} was removed from the store")
            packer = zstandard.ZstdCompressor(level=1).compressobj() if index.key.endswith(".zst") else None
            with original:
                edited = (stand_ins.conda_index(part, lease.withheld) for part in blocks(unpacked(original), b"}"))
                packed = map(packer.compress, edited) if packer else edited
                while (data := await asyncio.to_thread(next, packed, None)) is not None:
                    await download.write(data)
            await download.write(packer.flush() if packer else b"")

        return Resource(key, index.what, fill, is_derived=True)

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

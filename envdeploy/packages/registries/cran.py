"""R's source packages, from the host's mirror of CRAN. It has no index of any day but today."""

import asyncio
import functools
import gzip
import re
import zlib

from aiohttp import web

from envdeploy.packages import host
from envdeploy.packages.fetch.downloads import Download, Downloads, Resource
from envdeploy.packages.fetch.outbound import reader_of
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Denied, Refusal
from envdeploy.packages.registries import defaults
from envdeploy.packages.withholding import reason

_INDEX_SECONDS = 1800
_ARCHIVE_INDEX = "Meta/archive.rds"
_PACKAGE = re.compile(r"(?:\w[\w.]{0,99}/){0,2}([A-Za-z][A-Za-z0-9.]{0,99})_(\d[\d.-]{0,40})\.tar\.gz", re.ASCII)
_FIELD = re.compile(r"(?m)^(Package|Version|Path|MD5sum): *(\S+)")
_ONLY_CURRENT = "This task has only current releases, so CRAN's archive is closed."


class Cran:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._listed: tuple[str, dict[str, str]] = ("", {})

    async def answer(self, lease: LeaseState, path: str) -> Resource | web.Response | None:
        """None if `path` is not of source packages."""
        _, found, path = path.partition("/src/contrib/")
        if not found:
            return None
        if path in ("PACKAGES", "PACKAGES.gz"):
            with await self._downloads.get(lease, self._index()) as entry:
                return web.Response(body=entry.read() if path.endswith(".gz") else gzip.decompress(entry.read()))
        if path == _ARCHIVE_INDEX:
            if lease.latest_on:
                raise Denied(_ONLY_CURRENT)
            await self._current(lease)
            return self._resource(path, _INDEX_SECONDS, [path])
        if not (match := _PACKAGE.fullmatch(path)):
            raise Absent("That file of CRAN")  # For want of PACKAGES.rds, R reads the index that can be checked here.
        name, file = match[1], path.rpartition("/")[2]
        if lease.withheld.covers(name, f"r-{name}", f"r-cran-{name}"):
            raise Denied(reason(name, "no copy of it"))
        md5 = (await self._current(lease)).get(path)
        if md5 is None and lease.latest_on:
            raise Denied(_ONLY_CURRENT)
        # A release moves to the archive when the next comes out, and the index may be older than that.
        places = [path, *([f"Archive/{name}/{file}"] if md5 is not None else [])]
        return self._resource(path, None, places, md5)

    @functools.cached_property
    def _mirror(self) -> str:
        return host.cran_mirror() or defaults.cran_mirror()

    @functools.cached_property
    def _reader(self) -> str:
        return reader_of(self._mirror)

    async def _registered(self) -> tuple[str, list[str]]:
        base = await self._downloads.outbound.register(self._mirror)
        return base, [f"{base}/src/contrib/PACKAGES.gz"]

    def _index(self) -> Resource:
        async def fill(download: Download) -> None:
            base, probes = await self._registered()
            with defaults.unless_closed(
                self._downloads, "CRAN", probes, "Use apt's r-cran-* or conda's r-*."
            ) as probes:
                await download.fetch(f"{base}/src/contrib/PACKAGES.gz", probes)
            try:
                await asyncio.to_thread(gzip.decompress, download.draft.path.read_bytes())
            except (OSError, EOFError, zlib.error):
                raise Refusal(502, "CRAN's index is damaged.") from None

        key = f"cran {self._reader} PACKAGES.gz"
        return Resource(key, "CRAN's index", fill, _INDEX_SECONDS, self._mirror, control=self._registered)

    def _resource(self, path: str, life: int | None, places: list[str], md5: str | None = None) -> Resource:
        async def fill(download: Download) -> None:
            base, probes = await self._registered()
            for place in places:
                try:
                    return await download.fetch(f"{base}/src/contrib/{place}", probes, ("md5", md5) if md5 else None)
                except Absent:
                    if place == places[-1]:
                        raise

        key = f"cran {self._reader} {path} {md5 or ''}"
        return Resource(key, f"CRAN's {path}", fill, life, self._mirror, control=self._registered)

    async def _current(self, lease: LeaseState) -> dict[str, str]:
        """The hash of each file in the index, by its path."""
        with await self._downloads.get(lease, self._index()) as entry:
            listed = self._listed
            if listed[0] != entry.sha256:
                listed = self._listed = entry.sha256, await asyncio.to_thread(_files_in, entry.read())
        return listed[1]


def _files_in(index: bytes) -> dict[str, str]:
    files = {}
    for stanza in gzip.decompress(index).decode(errors="replace").split("\n\n"):
        fields = dict(_FIELD.findall(stanza))
        path = f"{fields.get('Path', '')}/{fields.get('Package')}_{fields.get('Version')}.tar.gz"
        files[path.lstrip("/")] = fields.get("MD5sum", "")
    return files

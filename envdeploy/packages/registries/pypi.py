"""Python packages: one simple index made from all of the host's, as it stood on a lease's date."""

import asyncio
import collections
import datetime
import functools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit
from urllib.request import url2pathname

from aiohttp import web
from packaging.utils import canonicalize_name
from packaging.version import Version
from yarl import URL

from envdeploy import upstreams
from envdeploy.packages import host
from envdeploy.packages.fetch.downloads import Download, Downloads, Resource
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Denied, Outage, Refusal
from envdeploy.packages.registries import defaults, latest, legacy_json, simple, stand_ins
from envdeploy.packages.registries.simple import File
from envdeploy.packages.withholding import reason

_PAGE_SECONDS = 600
_SETTLED_PAGE_SECONDS = 86400
_FILES_IN_MEMORY = 100_000
_PROJECT = r"([A-Za-z0-9](?:[\w.-]{0,198}[A-Za-z0-9])?)"


@dataclass
class _ProjectFiles:
    files: dict[str, File]
    pages: dict[tuple[datetime.date | None, bool, bool, Version | None, bool], bytes] = field(default_factory=dict)
    _oldest: dict[datetime.date, Version | None] = field(default_factory=dict)

    def oldest(self, lease: LeaseState) -> Version | None:
        """The oldest release that the lease may have, if any is too old."""
        if (day := lease.latest_on) is None:
            return None
        if day not in self._oldest:
            self._oldest[day] = latest.oldest_release(self.files.values(), day)
        return self._oldest[day]


class PyPI:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._served: dict[str, str] = {}  # For each index, a project that it is known to have.
        self._listings: collections.OrderedDict[tuple[str, str], _ProjectFiles] = collections.OrderedDict()

    @functools.cached_property
    def _sources(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return ((), ()) if self._downloads.offline else (upstreams.python_indexes(), host.python_find_links())

    @functools.cached_property
    def _proxy(self) -> str:
        return host.python_proxy()

    async def answer(self, lease: LeaseState, path: str, accept: str, public: bool = False) -> Resource | web.Response:
        if path in ("simple", "simple/"):
            # easy_install looks here after a 404, for other spellings. No spelling matters to us.
            return web.Response(text="<!DOCTYPE html><html><body></body></html>", content_type="text/html")
        if match := re.fullmatch(rf"simple/{_PROJECT}/?", path, re.ASCII):
            project, as_json = canonicalize_name(match[1]), simple.JSON in accept
            listing = await self._listing(lease, project)
            withheld, oldest = _limits(lease, project, listing)
            if (page := listing.pages.get(kind := (lease.as_of, as_json, withheld, oldest, public))) is None:
                files = await _offered(lease, project, listing, public)
                page = await asyncio.to_thread(simple.render, project, files, as_json)
                listing.pages[kind] = page
            return web.Response(body=page, content_type=simple.JSON if as_json else "text/html")
        if match := re.fullmatch(rf"files/{_PROJECT}/([^/]+)", path, re.ASCII):
            project = canonicalize_name(match[1])
            if not lease.withheld.covers(project):
                return await self._file(lease, project, match[2])
            if wheel := stand_ins.wheel(project, match[2]):
                return web.Response(body=wheel)
            raise Denied(reason(project))
        raise Absent("That page of the package index")

    async def answer_as_public(self, lease: LeaseState, url: URL, accept: str) -> Resource | web.Response | None:
        """To a request for PyPI's own address. None if it asks for no package."""
        path = unquote(url.raw_path).lstrip("/")
        if match := re.fullmatch(rf"pypi/{_PROJECT}(?:/([^/]+))?/json/?", path, re.ASCII):
            project = canonicalize_name(match[1])
            files = await _offered(lease, project, await self._listing(lease, project), public=True)
            page = await asyncio.to_thread(legacy_json.describe, project, files, match[2])
            return web.json_response(page)
        if match := re.fullmatch(rf"packages/[^/]+/\w/{_PROJECT}/([^/]+)", path, re.ASCII):
            return await self.answer(lease, f"files/{match[1]}/{match[2]}", accept)
        name = path.rpartition("/")[2][:255]
        if path.startswith("packages/") and (owner := simple.name_and_version(name.removesuffix(".metadata"))[0]):
            return await self.answer(lease, f"files/{owner}/{name}", accept)
        if path.startswith("simple/"):
            return await self.answer(lease, path, accept, public=True)
        return None

    async def _file(self, lease: LeaseState, project: str, name: str) -> Resource:
        """Only what the index lists can be asked for, and its address and hash are the index's."""
        listed = name.removesuffix(".metadata")
        listing = await self._listing(lease, project)
        file = listing.files.get(listed)
        if file is None or (name != listed and "core-metadata" not in file):
            raise Absent(name)
        if not simple.visible(file, lease.as_of):
            raise Denied(f"{listed} was released after {lease.as_of}, the date of this task.")
        if lease.latest_on and not latest.is_current(file, oldest := listing.oldest(lease)):
            raise Denied(f"{listed} is older than {project} {oldest}. {latest.rule(lease.latest_on)}")
        digest = simple.best_hash(file["hashes"] if name == listed else file["core-metadata"])

        async def fill(download: Download) -> None:
            url = urlsplit(file["url"])
            if url.scheme == "file":
                await download.copy(Path(url2pathname(url.path)), digest)
            else:
                await self._registered()
                address = url._replace(path=url.path + name[len(listed) :]).geturl()
                self._downloads.outbound.route(address, self._proxy)
                await download.fetch(address, functools.partial(self._good_files, address), digest)

        version = simple.best_hash(file["hashes"]) or ("size", file.get("size"))
        key = f"pypi/{project}/{name} {version[1]}"
        if name.endswith(".whl"):
            lease.wheels[name] = key
        return Resource(key, f"the Python package {name}", fill, control=self._collect)

    async def _listing(self, lease: LeaseState, project: str) -> _ProjectFiles:
        life = latest.page_life(lease.as_of, _PAGE_SECONDS, _SETTLED_PAGE_SECONDS)
        source = " ".join(url for urls in self._sources for url in urls)  # Only its hash is stored.
        fill = functools.partial(self._gather, project)
        resource = Resource(
            f"pypi/{project}", f"the Python project {project}", fill, life, source, control=self._collect
        )
        with await self._downloads.get(lease, resource) as entry:
            key = (project, entry.sha256)
            if (listing := self._listings.pop(key, None)) is None:
                listing = _ProjectFiles({file["filename"]: file for file in json.loads(entry.read())})
                while sum(len(kept.files) + 10 for kept in self._listings.values()) > _FILES_IN_MEMORY:
                    self._listings.popitem(last=False)
        self._listings[key] = listing
        return listing

    async def _registered(self) -> tuple[list[str], list[str]]:
        register = functools.partial(self._downloads.outbound.register, proxy=self._proxy)
        indexes, links = self._sources
        return [await register(url) for url in indexes], [await register(url) for url in links]

    async def _gather(self, project: str, download: Download) -> None:
        files = await self._collect(project)
        if files is None:
            raise Absent(project)
        await download.write(json.dumps(files).encode())

    async def _collect(self, project: str = "pip") -> list[File] | None:
        indexes, links = await self._registered()
        found = [await self._from_index(index, project) for index in indexes]
        found += [await self._from_links(page, project) for page in links]
        if all(files is None for files in found):
            return None
        return await asyncio.to_thread(simple.merge, [file for files in found for file in files or ()])

    async def _from_index(self, index: str, project: str) -> list[File] | None:
        if index.startswith("file:"):
            return await asyncio.to_thread(simple.read_local, f"{index}{project}/", project, False)
        what, outbound = f"the Python project {project}", self._downloads.outbound
        files = await self._page(index, project)
        if _has_release(files, project):
            self._served[index] = project
        else:
            await self._rule_out_outage(index, project, was_refused=files is None)
        if files and index.endswith("/simple/") and not any("upload-time" in file for file in files):
            # Many mirrors give dates only in PyPI's older JSON API.
            address, probes = f"{index.removesuffix('simple/')}pypi/{project}/json", [f"{index}pip/", index]
            try:
                simple.add_dates(files, (await outbound.read(address, what, probes, may_be_absent=True)).body)
            except Refusal as refusal:
                if refusal.status >= 500:  # Or a passing failure would show every release for as long as it is cached.
                    raise
        return files

    async def _page(self, index: str, project: str) -> list[File] | None:
        what, probes = f"the Python project {project}", [f"{index}pip/", index]
        try:
            page = await self._downloads.outbound.read(
                f"{index}{project}/", what, probes, {"Accept": simple.ACCEPT}, may_be_absent=True
            )
        except Refusal as refusal:
            if refusal.status >= 500:
                raise
            return None  # Indexes on object stores say 403 for a project that they lack.
        return await asyncio.to_thread(simple.parse, page.body, page.headers.get("Content-Type", ""), page.url)

    async def _rule_out_outage(self, index: str, project: str, was_refused: bool) -> None:
        """An index that has nothing for a project is believed only if it still has what it is known to have."""
        is_main = index == (await self._registered())[0][0]
        known = {*filter(None, [self._served.get(index)]), *["pip"] * is_main}
        for other in sorted(known - {project}):
            if _has_release(await self._page(index, other), other):
                return
        # One that lacks even pip is alive if it tells its own address from that of a missing project.
        if not known or (was_refused and await self._downloads.outbound.status(index) == 200):
            return
        raise Outage(f"{urlsplit(index).hostname} has no page for {project}, nor for a project known to be there.")

    async def _from_links(self, address: str, project: str) -> list[File] | None:
        if address.startswith("file:"):
            return await asyncio.to_thread(simple.read_local, address, project, True) or None
        try:
            page = await self._downloads.outbound.read(address, "a page of links", [address], may_be_absent=True)
        except Absent:
            return None
        files = await asyncio.to_thread(simple.parse, page.body, "text/html", page.url)
        return [file for file in files if simple.belongs(file["filename"], project)] or None

    async def _good_files(self, failed: str) -> list[str]:
        """Files often have a host of their own, which can be down while the index is up."""
        index = (await self._registered())[0][0]
        files = await self._from_index(index, "pip") or ()
        same_host = [file["url"] for file in files if urlsplit(file["url"]).netloc == urlsplit(failed).netloc]
        good = [url for url in same_host if url != failed][-1:]
        return good or ([] if index.startswith("file:") else [f"{index}pip/", index])


def _limits(lease: LeaseState, project: str, listing: _ProjectFiles) -> tuple[bool, Version | None]:
    """Whether the project is withheld, and its oldest release on offer. A client says only that it finds no version."""
    if lease.withheld.covers(project):
        lease.notify(reason(project))
        return True, None
    if (oldest := listing.oldest(lease)) and lease.latest_on:
        lease.notify(latest.rule(lease.latest_on))
    return False, oldest


async def _offered(lease: LeaseState, project: str, listing: _ProjectFiles, public: bool) -> list[File]:
    """The files that a lease may have, at addresses that lead back to the cache."""
    withheld, oldest = _limits(lease, project, listing)
    files = [file for file in listing.files.values() if simple.visible(file, lease.as_of)]
    files = [file for file in files if latest.is_current(file, oldest)]
    if withheld:
        files = await asyncio.to_thread(stand_ins.wheel_listing, project, files)
    address = defaults.python_file if public else _own_address
    return await asyncio.to_thread(lambda: [file | {"url": address(project, file)} for file in files])


def _own_address(project: str, file: File) -> str:
    return f"/pypi/files/{project}/{quote(file['filename'])}"


def _has_release(files: list[File] | None, project: str) -> bool:
    return any(simple.belongs(file["filename"], project) for file in files or ())

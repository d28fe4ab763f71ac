"""npm packages, from the host's registry as it stood on a lease's date."""

import asyncio
import base64
import contextlib
import datetime
import json
import re
from typing import Any

from aiohttp import web

from envdeploy.packages import host
from envdeploy.packages.fetch.downloads import Digest, Download, Downloads, Resource
from envdeploy.packages.fetch.outbound import reader_of
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Denied, Refusal
from envdeploy.packages.registries import defaults, latest
from envdeploy.packages.withholding import reason

Release = dict[str, Any]

_PAGE_SECONDS, _SETTLED_PAGE_SECONDS = 600, 86400
_NAME = r"(?:@[\w-][\w.~-]{0,99}/)?[A-Za-z0-9][\w.~-]{0,213}"
_PATH = re.compile(rf"({_NAME})(?:/-/(?:@[^/]+/)?([^/]+\.tgz)|/([\w.+-]+))?/?", re.ASCII)
# What clients read of a release. The rest makes some pages tens of megabytes long.
_FIELDS = re.compile(
    r"name|version|description|license|dist|.*[dD]ependencies(Meta)?|bin|directories|engines|os|cpu|libc|deprecated"
    r"|scripts|hasInstallScript|_hasShrinkwrap|repository"
)


class Npm:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._settings: tuple[str, str, str] | None = None

    async def answer(self, lease: LeaseState, path: str) -> Resource | web.Response | None:
        """None if `path` is no package's."""
        if not (match := _PATH.fullmatch(path)):
            return None
        name, filename, tag = match.groups()
        own = name if name.startswith("@types/") else name.rpartition("/")[2]
        if lease.withheld.covers(own, own.removeprefix("node-"), re.sub(r"[.-]js$", "", own)):
            raise Denied(reason(name, "no copy of it"))
        page = await self._page(lease, name)
        offered = _offered(page, lease.as_of, only_current=bool(lease.latest_on))
        if lease.latest_on:
            lease.notify(latest.rule(lease.latest_on))
        if filename:
            version = filename.removeprefix(f"{name.rpartition('/')[2]}-").removesuffix(".tgz")
            if version in offered:
                return self._file(name, version, offered[version]["dist"])
            if version not in page["versions"]:
                raise Absent(filename)
            if version not in _offered(page, lease.as_of, only_current=False):
                raise Denied(f"{filename} was released after {lease.as_of}, the date of this task.")
            raise Denied(f"{filename} is an older release, and this task has only current ones.")
        shown = _render(name, page, offered)
        if found := shown["versions"].get(shown["dist-tags"].get(tag, tag)) if tag else offered and shown:
            return web.Response(body=await asyncio.to_thread(json.dumps, found), content_type="application/json")
        raise Absent(f"The npm package {path}")

    @property
    def _registry(self) -> tuple[str, str, str]:
        """Its address, its token, and whose the answers are."""
        if self._settings is None:
            address, token = host.npm_registry()
            if address in ("", defaults.npm_registry()):  # `npm login` is no leave to open one's private packages.
                address, token = defaults.npm_registry(), ""
            self._settings = address, token, reader_of(address, token)
        return self._settings

    async def _registered(self) -> tuple[str, list[str]]:
        address, token, _ = self._registry
        base = await self._downloads.outbound.register(address, token)
        return base, [f"{base}/npm", f"{base}/-/ping"]

    async def _page(self, lease: LeaseState, name: str) -> dict[str, Any]:
        what = f"the npm package {name}"

        async def fill(download: Download) -> None:
            base, probes = await self._registered()
            outbound, address = self._downloads.outbound, f"{base}/{name.replace('/', '%2f')}"
            with defaults.unless_closed(self._downloads, "npm", probes, "Use apt's node-* packages.") as probes:
                page = await outbound.read(address, what, probes, {"Accept": "application/json"})
            try:
                trimmed = await asyncio.to_thread(_trimmed, page.body)
            except (ValueError, LookupError, TypeError, AttributeError):
                await outbound.rule_out_outage(what, probes, "its answer describes no package")
                raise Refusal(502, f"The registry's answer for {what} cannot be understood.") from None
            await download.write(trimmed)

        address, _, reader = self._registry
        life = latest.page_life(lease.as_of, _PAGE_SECONDS, _SETTLED_PAGE_SECONDS)
        resource = Resource(f"npm {reader} {name}", what, fill, life, address, control=self._registered)
        with await self._downloads.get(lease, resource) as entry:
            page: dict[str, Any] = json.loads(entry.read())
        return page

    def _file(self, name: str, version: str, facts: dict[str, Any]) -> Resource:
        digest = _digest(facts)

        async def fill(download: Download) -> None:
            await download.fetch(str(facts["tarball"]), (await self._registered())[1], digest)

        key = f"npm-file {name} {version} {digest[1] if digest else self._registry[2]}"
        return Resource(key, f"the npm package {name}@{version}", fill, control=self._registered)


def _trimmed(body: bytes) -> bytes:
    page = json.loads(body)
    versions = {
        version: {key: value for key, value in release.items() if _FIELDS.fullmatch(key)}
        for version, release in page.get("versions", {}).items()
        if _order(version) and release.get("dist", {}).get("tarball")
    }
    dates = {version: str(date) for version, date in page.get("time", {}).items() if version in versions}
    return json.dumps({"versions": versions, "time": dates, "dist-tags": dict(page.get("dist-tags", {}))}).encode()


def _offered(page: dict[str, Any], as_of: datetime.date | None, only_current: bool) -> dict[str, Release]:
    """One with no date was always there."""

    def released(day: datetime.date) -> list[str]:
        return [version for version in page["versions"] if page["time"].get(version, "")[:10] <= day.isoformat()]

    versions = released(as_of or datetime.date.max)
    if as_of and only_current and (oldest := _newest(page, released(latest.cutoff(as_of)))):
        versions = [version for version in versions if _order(version) >= _order(oldest)]
    return {version: page["versions"][version] for version in versions}


def _newest(page: dict[str, Any], versions: list[str]) -> str | None:
    """The highest stable one, short of any that its authors have not yet tagged as the latest."""
    tagged = _order(str(page["dist-tags"].get("latest")))
    stable = [each for each in versions if _order(each)[3] and (not tagged or _order(each) <= tagged)]
    return max(stable, key=_order, default=None)


def _render(name: str, page: dict[str, Any], offered: dict[str, Release]) -> dict[str, Any]:
    """Its links are the public ones, so that a lock file works elsewhere too."""
    tags = {tag: version for tag, version in page["dist-tags"].items() if str(version) in offered}
    if offered and "latest" not in tags:
        tags["latest"] = _newest(page, list(offered)) or max(offered, key=_order)
    start = f"{defaults.npm_registry()}/{name}/-/{name.rpartition('/')[2]}"
    versions = {
        version: release | {"dist": release["dist"] | {"tarball": f"{start}-{version}.tgz"}}
        for version, release in offered.items()
    }
    dates = {version: date for version, date in page["time"].items() if version in offered}
    return {"name": name, "dist-tags": tags, "versions": versions, "time": dates}


def _order(version: str) -> tuple[int, ...]:
    """The three numbers, and whether it is stable. Empty if this is no version."""
    match = re.match(r"(\d{1,20})\.(\d{1,20})\.(\d{1,20})([^+])?", version, re.ASCII)
    return (*map(int, match.groups()[:3]), not match[4]) if match else ()


def _digest(facts: dict[str, Any]) -> Digest | None:
    if match := re.search(r"(sha512|sha256)-(\S+)", str(facts.get("integrity"))):
        with contextlib.suppress(ValueError):
            return match[1], base64.b64decode(match[2]).hex()
    return ("sha1", str(facts["shasum"])) if facts.get("shasum") else None

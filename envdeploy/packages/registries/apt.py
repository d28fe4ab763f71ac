"""Debian packages: the archives that a sandbox's image names, from the host's mirror of each where it has one."""

import asyncio
import contextlib
import functools
import platform
import re
from urllib.parse import quote, unquote

from yarl import URL

from envdeploy import upstreams
from envdeploy.packages import host
from envdeploy.packages.fetch.digests import Digests, debian_packages
from envdeploy.packages.fetch.downloads import Digest, Download, Downloads, Resource
from envdeploy.packages.fetch.store import Entry
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Denied, Outage, Refusal
from envdeploy.packages.registries import latest
from envdeploy.packages.withholding import reason
from envdeploy.upstreams import AptSource

_RELEASE_SECONDS = 1800
_RELEASES = ("InRelease", "Release")
_INDEXES = ("Packages.xz", "Packages.gz", "Packages")
_ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
_POCKETS = ("-updates", "-security")
_PACKAGE = r".*\.(u?deb|ddeb|dsc|diff\.gz|tar\.\w+(\.asc)?)"


class Apt:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._digests = Digests()
        self._mirrors: dict[str, asyncio.Task[str]] = {}
        self._releases: dict[str, dict[str, str]] = {}

    async def answer(self, lease: LeaseState, url: URL) -> Resource | None:
        """What apt asks its proxy for, or None if that lies in none of the image's archives."""
        for source in sorted(lease.apt_sources, key=lambda source: -len(source.uri)):
            archive = _parse(source.uri)
            if archive and (archive.scheme, archive.host, archive.port) == (url.scheme, url.host, url.port):
                base, path = archive.path.rstrip("/") + "/", unquote(url.raw_path).replace("/./", "/")
                if path.startswith(base):
                    return await self._resource(lease, source, path.removeprefix(base))
        return None

    async def _resource(self, lease: LeaseState, source: AptSource, path: str) -> Resource:
        flat = source.suite.endswith("/")
        if not re.fullmatch(r"(\w[\w.+~:-]{0,200}/){0,9}\w[\w.+~:-]{0,250}", path, re.ASCII) or not (
            flat or path.startswith("dists/") or re.fullmatch(_PACKAGE, path)
        ):
            raise Absent("That file of the apt archive")
        *folders, file = path.split("/")
        # An archive keeps a source package and all that is built from it in one folder of that name.
        names = [file.partition("_")[0], *folders[-1:]]
        if re.fullmatch(_PACKAGE, path) and lease.withheld.covers(*names):
            raise Denied(reason(names[0], "no copy of it"))
        if lease.latest_on and re.fullmatch(_PACKAGE, path):
            await self._require_current(lease, source, path)
        archive, what = _name(source), f"the apt file {path}"
        digest: Digest | None = None
        if match := re.fullmatch(r".*/by-hash/(SHA256|SHA512|SHA1|MD5)(?:Sum)?/([0-9a-f]{32,128})", path):
            digest = match[1].lower(), match[2]
        elif match := re.fullmatch(r"(dists/[^/]+/)(.+)", path):
            listed = self._release(archive, match[1]).get(match[2])
            digest = ("sha256", listed) if listed else None
        package = bool(re.fullmatch(_PACKAGE, path)) and not digest and not path.startswith("dists/")
        # The path is in the key, or asking for a real hash in the wrong folder would store a 404 under it.
        key = f"apt/{archive}/{path}" + (f" {digest[1]}" if digest else "")
        if path.endswith(".deb") and package and not self._downloads.offline and not self._downloads.has(key):
            await lease.failures.wait(0)
            digest = await self._published(lease, archive, path)

        async def fill(download: Download) -> None:
            mirror = await self._mirror(lease, source)
            probes = [*(f"{mirror}/{quote(_folder(source))}{name}" for name in _RELEASES), f"{mirror}/"]
            await download.fetch(f"{mirror}/{quote(path)}", probes, digest)

        life = None if package or digest else _RELEASE_SECONDS
        return Resource(key, what, fill, life, control=functools.partial(self._mirror, lease, source))

    async def _require_current(self, lease: LeaseState, source: AptSource, path: str) -> None:
        """An archive also holds the distribution's earlier releases, and the sources of its old libraries."""
        file, only = path.rpartition("/")[2], "This task has only current releases"
        if latest.is_debian_library(package := file.partition("_")[0]):
            raise Denied(f"{only}, so Debian's older Python libraries, such as {package}, are refused. Use pip.")
        if not file.endswith(".deb"):
            raise Denied(f"{only}, so apt gives no source packages.")
        if not await self._published(lease, _name(source), path):
            raise Denied(f"{only}, and {file} is not in this image's suites. If it once was, run apt-get update.")

    def _release(self, archive: str, folder: str) -> dict[str, str]:
        """The hashes of a suite's indexes, from the release file that sandboxes are being given."""
        for name in _RELEASES:
            if entry := self._downloads.store.open(f"apt/{archive}/{folder}{name}"):
                with entry:
                    if entry.status != 200:
                        continue
                    if entry.sha256 not in self._releases:
                        if len(self._releases) > 64:
                            self._releases.clear()
                        lines = re.findall(r"(?m)^ ([0-9a-f]{64}) +\d+ (\S+)$", entry.read().decode(errors="replace"))
                        self._releases[entry.sha256] = {file: sha256 for sha256, file in lines}
                    return self._releases[entry.sha256]
        return {}

    async def _published(self, lease: LeaseState, archive: str, path: str) -> Digest | None:
        """A package's hash in the image's suites. apt may never ask for their indexes: images often hold them."""
        for source in lease.apt_sources:
            if _name(source) != archive:
                continue
            folder = _folder(source)
            if release := await self._first(lease, source, [folder + name for name in _RELEASES]):
                release.file.close()
            listed = self._release(archive, folder)
            for part in [f"{component}/binary-{_ARCHITECTURE}/" for component in source.components] or [""]:
                if name := next((part + name for name in _INDEXES if part + name in listed), None):
                    paths = [f"{folder}{part}by-hash/SHA256/{listed[name]}", folder + name]
                    index = await self._first(lease, source, paths)
                    if index and (digest := await self._digests.find(index, debian_packages, path)):
                        return digest
        return None

    async def _first(self, lease: LeaseState, source: AptSource, paths: list[str]) -> Entry | None:
        for path in paths:
            try:
                return await self._downloads.get(lease, await self._resource(lease, source, path))
            except Outage:
                raise
            except Refusal:
                continue
        return None

    async def _mirror(self, lease: LeaseState, source: AptSource) -> str:
        if source.uri not in self._mirrors:
            self._mirrors[source.uri] = asyncio.create_task(self._choose(source, lease.apt_sources))
        try:
            return await asyncio.shield(self._mirrors[source.uri])
        except Exception:
            self._mirrors.pop(source.uri, None)
            raise

    async def _choose(self, wanted: AptSource, image: tuple[AptSource, ...]) -> str:
        """The host's address for the same archive: one that serves this suite in the distribution's own name."""
        own = [source for source in upstreams.host_apt_sources() if _parse(source.uri)]
        if same := [source.uri for source in own if _name(source) == _name(wanted)]:
            return await self._register(same[0])
        # Third parties name their suites after the distribution's too, but have no pockets, and do not come first.
        pockets = any(source.uri == wanted.uri and source.suite.endswith(_POCKETS) for source in image)
        likely = [source for source in own if source.suite == wanted.suite and (pockets or wanted == image[0])]
        likely += [source for source in own if pockets and source.suite.endswith(_POCKETS)]
        for uri in dict.fromkeys(source.uri for source in likely):
            suites = [source.suite for source in own if source.uri == uri]
            mirror = await self._register(uri)
            address, probe = (f"{mirror}/dists/{suite}/InRelease" for suite in (wanted.suite, suites[0]))
            try:
                release = await self._downloads.outbound.read(
                    address, f"the apt suite {wanted.suite}", [probe], may_be_absent=True
                )
            except Refusal as refusal:
                # The distribution's own mirror of this very suite is worth waiting for. Anything else was a guess.
                if isinstance(refusal, Outage) and wanted.suite in suites and any(s.endswith(_POCKETS) for s in suites):
                    raise
                continue
            if re.search(rb"(?m)^Origin: (Debian|Ubuntu)$", release.body):
                return mirror
        return await self._register(wanted.uri)

    async def _register(self, uri: str) -> str:
        proxy = await asyncio.to_thread(host.apt_proxy, uri)
        return await self._downloads.outbound.register(host.with_apt_login(uri), proxy=proxy)


@functools.lru_cache(maxsize=256)
def _parse(uri: str) -> URL | None:
    with contextlib.suppress(ValueError):
        url = URL(uri)
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    return None


def _name(source: AptSource) -> str:
    return upstreams.without_credentials(source.uri).partition("://")[2]


def _folder(source: AptSource) -> str:
    """Where the suite's release file lies in its archive."""
    return source.suite.removeprefix("./").lstrip("/") if source.suite.endswith("/") else f"dists/{source.suite}/"

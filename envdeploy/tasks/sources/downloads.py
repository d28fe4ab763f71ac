"""Fetches pinned archives into the cache: from a Python index, a Debian mirror, a URL or a git repository."""

import contextlib
import functools
import lzma
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from envdeploy import folders, upstreams
from envdeploy.errors import SetupError, UsageError
from envdeploy.tasks.files import file_sha256
from envdeploy.tasks.sources.repositories import export_commit
from envdeploy.writing import staging

if TYPE_CHECKING:
    import httpx
    from pypi_simple import DistributionPackage


class NotFound(UsageError):
    """The server answered, and has no such file."""


class WrongHash(UsageError):
    """The file is not the one that was pinned."""


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes other processes wait for the one that is making `path`."""
    from filelock import FileLock

    with FileLock(path.with_name(f".{path.name}.lock")):
        yield


def download(what: str, sha256: str | None, urls: Callable[[], Iterable[str]]) -> Path:
    """The first of `urls` that has the hash, in the cache under that hash. None takes the first that exists."""
    folder = folders.home() / "sources"
    cached = folder / (sha256 or "unpinned")
    with staging(folder) as partial, locked(cached):
        if cached.exists() and file_sha256(cached) == sha256:
            return cached
        problem: UsageError | SetupError = NotFound(f"{what} was not found")
        for url in urls():
            try:
                _save(url, partial)
            except NotFound:
                continue
            except SetupError as error:
                problem = problem if isinstance(problem, WrongHash) else error
                continue
            actual = file_sha256(partial)
            if sha256 in (None, actual):
                return partial.replace(folder / actual)
            problem = WrongHash(f"{what} has the hash {actual}, not {sha256}")
        raise problem


def git_archive(url: str, commit: str, *, submodules: bool, lfs: bool) -> Path:
    """A tar of one commit, in the cache."""
    cached = folders.home() / "sources" / f"git-{commit}{'-submodules' * submodules}{'-lfs' * lfs}.tar"
    with staging(cached.parent) as partial, locked(cached):
        if not cached.exists():
            if not url.startswith(("/", "file:")):
                require_network(url)
            export_commit(url, commit, partial, submodules=submodules, large_files=lfs)
            partial.replace(cached)
    return cached


def require_network(what: str) -> None:
    """Refuses to go on under ENVDEPLOY_OFFLINE."""
    if upstreams.offline():
        raise SetupError(
            f"{upstreams.without_credentials(what)} is not in the cache at {folders.home()}, and ENVDEPLOY_OFFLINE "
            "is set. Run the task once without it."
        )


def pypi_files(name: str) -> Iterator["DistributionPackage"]:
    """A project's files on each of the user's indexes in turn, source archives before wheels."""
    from packaging.utils import canonicalize_name
    from pypi_simple import ProjectPage

    failure = None
    for index in upstreams.python_indexes():
        url = f"{index}{canonicalize_name(name)}/"
        try:
            page, base = _page(url, name)
        except NotFound:
            continue
        except SetupError as error:
            failure = failure or error
            continue
        files = ProjectPage.from_html(name, page, base).packages
        yield from sorted(files, key=lambda file: file.package_type != "sdist")
    if failure:
        raise failure


def pypi_urls(requirement: str, sha256: str | None) -> Iterator[str]:
    """Where `name==version` may be: its source archives, and a wheel only if that is what was pinned."""
    from packaging.utils import canonicalize_version

    name, version = (part.strip() for part in requirement.split("=="))
    for file in pypi_files(name):
        wanted = file.package_type == "sdist" or (sha256 is not None and file.digests.get("sha256") == sha256)
        if wanted and canonicalize_version(file.version or "") == canonicalize_version(version):
            yield file.url


def debian_urls(package: str, debian_sources: Callable[[], str]) -> Iterator[str]:
    """Where the upstream archive of `name=version` may be. Debian's own patches are in another, never fetched."""
    require_network(package)
    name, version = package.split("=")
    version = version.split(":")[-1]
    pool = f"{name[:4] if name.startswith('lib') else name[0]}/{name}/{name}"
    mirrors = _mirrors(package, debian_sources)
    for uri, component in dict.fromkeys((source.uri, part) for source in mirrors for part in source.components):
        for upstream in dict.fromkeys([version.rsplit("-", 1)[0], version]):
            for ending in ("gz", "xz", "bz2"):
                yield f"{uri}/pool/{component}/{pool}_{upstream}.orig.tar.{ending}"


def debian_version(name: str, debian_sources: Callable[[], str]) -> str:
    """The upstream version of a source package, in the first suite that has it."""
    for mirror in _mirrors(name, debian_sources):
        for component in mirror.components:
            index = _source_index(f"{mirror.uri}/dists/{mirror.suite}/{component}/source/Sources.xz")
            if found := re.search(rf"(?m)^ \w+ \d+ {re.escape(name)}_(\S+)\.orig\.tar\.\w+$", index):
                return found[1]
    raise NotFound(f"Debian's index has no source package {name} with an upstream archive. Try debian:{name}=VERSION.")


@functools.cache
def _source_index(url: str) -> str:
    """The lines that list upstream archives."""
    try:
        packed = _page(url, "Debian's index of sources")[0]
    except NotFound:
        return ""
    return "\n".join(line for line in lzma.decompress(packed).decode().splitlines() if ".orig.tar." in line)


def _mirrors(package: str, debian_sources: Callable[[], str]) -> list[upstreams.AptSource]:
    sources = upstreams.host_debian_sources() or upstreams.parse_apt_sources(debian_sources())
    if mirrors := [source for source in sources if source.uri.startswith(("http:", "https:", "file:"))]:
        return mirrors
    raise SetupError(f"Cannot fetch {package}: neither this host's apt sources nor the image's name a mirror.")


def _local(url: str) -> Path:
    path = Path(url2pathname(urlsplit(url).path))
    path = path / "index.html" if url.endswith("/") else path
    if not os.path.isfile(path):
        raise NotFound(url)
    return path


def _page(url: str, name: str) -> tuple[bytes, str]:
    """An index's page, and the URL that its links are relative to."""
    if url.startswith("file:"):
        return _local(url).read_bytes(), url
    require_network(name)
    pages: list[tuple[bytes, str]] = []
    _get(url, {"Accept": "text/html"}, lambda response: pages.append((response.read(), str(response.url))))
    return pages[0]


def _save(url: str, file: Path) -> None:
    if url.startswith("file:"):
        shutil.copyfile(_local(url), file)
        return
    require_network(url)

    def write(response: "httpx.Response") -> None:
        # Raw, because some servers label a .tar.gz as gzip-encoded, and the hash is of the compressed bytes.
        with file.open("wb") as stream:
            stream.writelines(response.iter_raw())

    _get(url, {"Accept-Encoding": "identity"}, write)


def _get(url: str, headers: dict[str, str], consume: Callable[["httpx.Response"], None]) -> None:
    import httpx

    from envdeploy.retries import Unavailable, retrying

    def ask() -> httpx.Response:
        with client.stream("GET", url, headers=headers) as response:
            (consume if response.is_success else httpx.Response.read)(response)
        return response

    with upstreams.http_client() as client:
        try:
            status = retrying(ask, tries=3, longest_wait=60).status_code
            reason = f"status {status}"
        except (Unavailable, httpx.InvalidURL) as error:
            status, reason = 0, str(error)
    if status in (404, 410):
        raise NotFound(url)
    if httpx.codes.is_success(status):
        return
    address = re.sub(r"\?.*", "", url)  # A query may hold a token.
    raise SetupError(upstreams.without_credentials(f"Cannot download {address}: {reason}"))

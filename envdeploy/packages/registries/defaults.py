"""The registries' public addresses, at which the cache answers the clients and lock files that know no other.

They come from libraries. A request for one is answered from the host's own registry, and is never passed on.
"""

import contextlib
import functools
import re
from collections.abc import Iterator
from urllib.parse import quote

from yarl import URL

from envdeploy import upstreams
from envdeploy.packages.fetch.downloads import Downloads
from envdeploy.packages.refusals import Denied, Refusal
from envdeploy.packages.registries import simple


@functools.lru_cache(maxsize=1024)
def registry_at(host: str) -> str:
    """The registry that this host is known for, or nothing."""
    from packageurl.contrib.url2purl import url2purl

    package = url2purl(f"https://{host}/packages/a-1.zip") if "python" in host else None
    if host == URL(upstreams.default_python_index()).host or (package and package.type == "pypi"):
        return "pypi"
    if host == URL(npm_registry()).host or re.fullmatch(r"registry\.yarn\w+\.com", host):
        return "npm"
    # R's scripts name any of CRAN's mirrors.
    if host.startswith("cran.") or host.replace("cloud.", "cran.", 1) == URL(cran_mirror()).host:
        return "cran"
    return ""


def python_file(project: str, file: simple.File) -> str:
    """An address that also holds outside a sandbox, for lock files: PyPI's own, or else the one that it redirects."""
    name, known = file["filename"], re.fullmatch(r"https://([^/]+)/packages/[^?]+", file.get("url", ""))
    if known and registry_at(known[1]) == "pypi" and simple.belongs(name, project):
        return known[0]
    tag = wheel[1] if (wheel := re.search(r"-([^-]+)-[^-]+-[^-]+\.whl$", name)) else "source"
    site = upstreams.default_python_index().removesuffix("/simple/")
    return f"{site}/packages/{quote(tag)}/{project[0]}/{project}/{quote(name)}"


@functools.cache
def npm_registry() -> str:
    from packageurl.contrib.purl2url import get_download_url

    return str(URL(get_download_url("pkg:npm/a@1")).origin())


@functools.cache
def cran_mirror() -> str:
    from packageurl.contrib.purl2url import get_repo_url

    return str(URL(get_repo_url("pkg:cran/a@1")).origin())


@contextlib.contextmanager
def unless_closed(downloads: Downloads, name: str, probes: list[str], advice: str) -> Iterator[list[str]]:
    """Around a request to a registry that a network may well lack. Gives the probes that the request may use.

    If the user has not set it and it has never answered, it is closed, and nothing is known to be good. Or any agent
    could end its episode unscored by asking for it.
    """
    answered = downloads.store.folder / f"{name.lower()}-has-answered"
    if answered.exists() or str(URL(probes[0]).origin()) not in (npm_registry(), cran_mirror()):
        yield probes
        return
    try:
        yield []
    except Refusal as refusal:
        if refusal.status < 500:
            raise
        raise Denied(f"{name} cannot be reached from this machine. {advice}") from None
    answered.touch()

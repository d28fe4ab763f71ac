"""Works out what kind of source a user means, and pins it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.version import InvalidVersion, Version

from envdeploy.episode.task_setup import image_apt_sources
from envdeploy.errors import UsageError
from envdeploy.tasks.files import file_sha256
from envdeploy.tasks.git import GitError, git
from envdeploy.tasks.sources.downloads import debian_urls, debian_version, download, pypi_files, require_network

ARCHIVE_ENDING = re.compile(r"\.(zip|tgz|tbz2?|txz|tar(\.\w+)?)$", re.IGNORECASE)


def pin(source: str, ref: str | None = None) -> dict[str, str]:
    """The keys of `[source]` for a folder, an archive, a URL, a git repository, a PyPI name or `debian:NAME`.

    A path is absolute.
    """
    path = Path(os.path.expanduser(source))
    if source and os.path.exists(path):
        if ref:
            return _pin_git(os.fspath(path.resolve()), ref)
        return {"path": os.fspath(path.resolve())} | ({"sha256": file_sha256(path)} if path.is_file() else {})
    if not ref and (debian := re.fullmatch(r"debian:([a-z0-9][a-z0-9.+-]+)(?:==?([0-9][\w.+~:-]*))?", source)):
        return _pin_debian(debian[1], debian[2])
    if re.match(r"[\w+]+://|[\w.-]+@[\w.-]+:", source):
        return _pin_url(source, ref)
    requirement = re.fullmatch(r"([A-Za-z0-9][\w.-]*)(?: *== *([\w.!+-]+))?", source)
    if requirement is None or ARCHIVE_ENDING.search(source) or ref:
        raise UsageError(f"{source!r} is no folder or archive here, and no URL, NAME[==VERSION] or debian:NAME.")
    return _pin_pypi(requirement[1], requirement[2])


def source_name(pinned: Mapping[str, str]) -> str:
    """What to call the project, after the last part of its name or address."""
    last = re.split(r"[/:]", re.split(r"=|\?", next(iter(pinned.values())))[0].rstrip("/"))[-1]
    return ARCHIVE_ENDING.sub("", last).removesuffix(".git") or "source"


def _pin_debian(name: str, version: str | None) -> dict[str, str]:
    package = f"{name}={version or debian_version(name, image_apt_sources)}"
    archive = download(f"Debian's source package {package}", None, lambda: debian_urls(package, image_apt_sources))
    return {"debian": package, "sha256": archive.name}


def _pin_url(url: str, ref: str | None) -> dict[str, str]:
    if re.match(r"[\w+]*https?://[^/]*@", url):
        raise UsageError(
            "This URL holds credentials, which task.toml would keep. Leave them to git's credential helper, "
            "or download the source and name the local copy."
        )
    is_web = url.startswith(("http://", "https://"))
    if url.startswith("file://"):
        is_archive = os.path.isfile(url2pathname(urlsplit(url).path))
    else:
        is_archive = is_web and bool(ARCHIVE_ENDING.search(urlsplit(url).path))
    if ref or not is_archive:
        try:
            return _pin_git(url.removeprefix("git+"), ref)
        except UsageError:
            # Some archives have a URL that does not say so.
            if ref or not is_web or url.rstrip("/").endswith(".git"):
                raise
    return {"url": url, "sha256": download(url, None, lambda: [url]).name}


def _pin_git(url: str, ref: str | None) -> dict[str, str]:
    if ref and re.fullmatch(r"[0-9a-fA-F]{40}", ref):
        return {"git": url, "commit": ref.lower()}
    if not url.startswith(("/", "file:")):
        require_network(url)
    try:
        listing = git(Path.cwd(), "ls-remote", "--", url, *([ref, f"{ref}^{{}}"] if ref else ["HEAD"]))
    except GitError as error:
        raise UsageError(f"Cannot read the git repository {url}: {error}") from None
    commits = {name: commit for commit, name in (line.split("\t") for line in listing.splitlines())}
    for name in (f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}", ref or "HEAD"):
        if name in commits:
            return {"git": url, "commit": commits[name]}
    raise UsageError(f"{url} has no branch or tag {ref or 'HEAD'}. A commit needs all of its 40 digits.")


def _pin_pypi(name: str, version: str | None) -> dict[str, str]:
    releases: dict[Version, str] = {}
    for file in pypi_files(name):
        if file.package_type == "sdist" and (version or not file.is_yanked) and (found := _version(file.version)):
            releases.setdefault(found, file.url)
    fitting = [found for found in releases if version is None or found == _version(version)]
    if not fitting:
        known = ", ".join(map(str, sorted(releases)[-5:]))
        if known:
            raise UsageError(f"{name} has no source archive of version {version}. The latest that have one: {known}.")
        raise UsageError(f"{name} is no folder here, and your Python index has no source archive of that name.")
    chosen = max(fitting, key=lambda found: (not found.is_prerelease, found))
    requirement = f"{name}=={chosen}"
    return {"pypi": requirement, "sha256": download(requirement, None, lambda: [releases[chosen]]).name}


def _version(text: str | None) -> Version | None:
    try:
        return Version(text or "")
    except InvalidVersion:
        return None

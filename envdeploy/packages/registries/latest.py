"""What `releases = "latest"` means: a project's newest release of a year before the task's date, and all since.

The newest alone would not install. A library's own upper bounds and exact pins trail its dependencies by months, and
the newest release often needs a newer interpreter than the image has.
"""

import datetime
import re
import time
from collections.abc import Iterable

from packaging.version import InvalidVersion, Version

from envdeploy.packages.registries.simple import File, version_of, visible

_GRACE = datetime.timedelta(days=365)
# Debian's Python libraries are as old as its release. The interpreter's own parts and its installers are no libraries.
_DEBIAN_LIBRARY = re.compile(
    r"cython3?|pypy.*|python2.*|python3-(?!(all|all-dev|dbg|dev|distutils|full|gdbm|lib2to3|minimal|pip|pip-whl"
    r"|pkg-resources|setuptools|setuptools-whl|tk|venv|wheel)$).*"
)
PACKAGE_ENDINGS = (".whl", ".egg", ".conda", ".deb")


def cutoff(as_of: datetime.date) -> datetime.date:
    """A release that had been superseded by the end of this day is old."""
    return max(as_of, datetime.date.min + _GRACE) - _GRACE


def end_of(day: datetime.date) -> float:
    """In seconds since 1970."""
    return datetime.datetime.combine(day, datetime.time(), datetime.UTC).timestamp() + 86400


def page_life(as_of: datetime.date | None, shortest: int, longest: float) -> float:
    """How long an index stays fresh. One fetched well after the date can gain nothing that a lease would see."""
    return max(shortest, min(time.time() - end_of(as_of) - 86400, longest)) if as_of else shortest


def rule(as_of: datetime.date) -> str:
    """What the agent is told."""
    return f"This task has only current releases: the package cache serves none that was superseded by {cutoff(as_of)}."


def oldest_release(files: Iterable[File], as_of: datetime.date) -> Version | None:
    """The oldest current release among a Python project's files. None if the project is younger than the cutoff."""
    day = cutoff(as_of)
    versions = (_version(file) for file in files if visible(file, day) and not file.get("yanked"))
    return max((version for version in versions if version and not version.is_prerelease), default=None)


def is_current(file: File, oldest: Version | None) -> bool:
    return oldest is None or ((version := _version(file)) is not None and version >= oldest)


def is_debian_library(package: str) -> bool:
    return bool(_DEBIAN_LIBRARY.fullmatch(package))


def _version(file: File) -> Version | None:
    try:
        return Version(version_of(file))
    except InvalidVersion:
        return None

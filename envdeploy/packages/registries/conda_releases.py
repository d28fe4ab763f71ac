"""Which of a conda channel's packages are current on a date, and an index from which a solver can take no others."""

import datetime
import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from envdeploy.packages.fetch.digests import blocks, unpacked
from envdeploy.packages.fetch.store import Entry
from envdeploy.packages.registries import latest

# A refused package depends on one of these, which do not exist. So the solver's own message gives the reason.
_OLD = b"a-current-release-as-this-task-refuses-older-ones"
_LATE = b"an-earlier-release-as-this-one-is-after-the-tasks-date"
# Channels go on building several old lines of these, which no current library needs.
_INTERPRETERS = {b"python", b"cpython", b"r-base", b"perl", b"ruby", b"nodejs", b"openjdk", b"julia", b"octave"}
# Parsing conda-forge's index as JSON would take gigabytes.
_FILE = rb'([^"/]+-[^"/-]+-[^"/-]+\.(?:conda|tar\.bz2))"\s*:\s*\{'
_DATES = re.compile(rb'"(?:timestamp"\s*:\s*(\d+)|%s)' % _FILE)
_DEPENDS = re.compile(rb'"(?:depends"\s*:\s*\[(\s*\])?|%s)' % _FILE)
_INTERPRETER = re.compile(
    rb'"((?:%s)-[^"/-]+-[^"/-]+\.(?:conda|tar\.bz2))"\s*:\s*\{[^{}]*?"depends"\s*:\s*\[([^]]*)'
    % b"|".join(sorted(_INTERPRETERS))
)
_PIN = re.compile(rb'"([\w.-]+) >=([\d.]+),<([\d.]+)')
_PRERELEASE = re.compile(rb"\d[._]?(a|b|rc|alpha|beta)\d|dev")


class CondaReleases:
    """Read from the indexes of several platforms, since a package that moved to noarch left old releases behind.

    A recent build of an older version is current too: a channel pins its libraries, and moves them on slowly.
    So is a library that a current interpreter pins, without which nothing in its language could be installed.
    """

    def __init__(self, indexes: Sequence[Entry], as_of: datetime.date) -> None:
        self._oldest: dict[bytes, tuple[int, ...]] = {}
        self._recent: set[bytes] = set()
        self._late: set[bytes] = set()
        start, end = latest.end_of(latest.cutoff(as_of)), latest.end_of(as_of)
        for index in indexes:
            for file, built in _built(index):
                name, version, _ = file.rsplit(b"-", 2)
                if built >= end:
                    self._late.add(file)
                elif built >= start:
                    self._recent.add(file)
                elif _order(version) > self._oldest.get(name, ()) and not _PRERELEASE.search(version):
                    self._oldest[name] = _order(version)
        for name, least, bound in [pin for index in indexes for pin in self._pins(index)]:
            if name not in _INTERPRETERS and _order(bound) <= self._oldest.get(name, ()):
                self._oldest[name] = _order(least)

    def is_late(self, file: bytes) -> bool:
        return file in self._late

    def is_old(self, file: bytes) -> bool:
        name, version, _ = file.rsplit(b"-", 2)
        is_rebuilt = file in self._recent and name not in _INTERPRETERS
        # PyPy's packages are named for the Python that they implement, so each is its own newest.
        return not is_rebuilt and (name.startswith(b"pypy3.") or _order(version) < self._oldest.get(name, ()))

    def marked(self, parts: Iterable[bytes]) -> Iterator[bytes]:
        """The pieces of an index, in which each package that is not current needs what does not exist."""
        need = b""

        def mark(match: re.Match[bytes]) -> bytes:
            nonlocal need
            if file := match[2]:
                need = _LATE if self.is_late(file) else _OLD if self.is_old(file) else b""
            elif need:
                return b'"depends":["%s"%s' % (need, b"]" if match[1] else b",")
            return match[0]

        return (_DEPENDS.sub(mark, part) for part in parts)

    def _pins(self, index: Entry) -> Iterator[tuple[bytes, bytes, bytes]]:
        """The name and the two bounds of each library that a current interpreter needs."""
        for block in blocks(unpacked(index), b"}"):
            for file, depends in _INTERPRETER.findall(block):
                if not (self.is_old(file) or self.is_late(file)):
                    yield from _PIN.findall(depends)


def _built(index: Entry) -> Iterator[tuple[bytes, float]]:
    """Each file, and when it was built. The oldest do not say, and some count seconds instead of milliseconds."""
    file, built = b"", 0.0
    for block in blocks(unpacked(index), b"}"):
        for stamp, following in _DATES.findall(block):
            if stamp:
                built = int(stamp) / (1000 if len(stamp) > 11 else 1)
                continue
            if file:
                yield file, built
            file, built = following, 0.0
    if file:
        yield file, built


@functools.lru_cache(maxsize=1 << 16)
def _order(version: bytes) -> tuple[int, ...]:
    """The epoch and the leading numbers, without zeros at the end."""
    epoch, _, rest = version.rpartition(b"!")
    release = re.match(rb"[\d._]*", rest)
    numbers = [int(epoch) if epoch.isdigit() else 0, *map(int, re.findall(rb"\d+", release[0] if release else b""))]
    while numbers and not numbers[-1]:
        numbers.pop()
    return tuple(numbers)

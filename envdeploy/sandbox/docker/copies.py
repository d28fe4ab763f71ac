"""Images of a container's files, each at the cost of what has changed since an earlier one.

A commit copies all that the container has ever written. So a costly one is kept, with a listing of its files, and later
images add a layer of the differences. Whatever goes wrong on that way ends in a commit.
"""

import contextlib
import logging
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass

from envdeploy.errors import Fault
from envdeploy.sandbox.docker import layers
from envdeploy.sandbox.docker.engine import Engine, Refused
from envdeploy.sandbox.docker.layers import DockerLayer, Lineage
from envdeploy.sandbox.docker.leftovers import LIVE
from envdeploy.sandbox.docker.listing import Changes, Folders, Listing, Unreadable
from envdeploy.sandbox.docker.reader import Reader, reading

_log = logging.getLogger(__name__)

_WORTH_KEEPING = 32 << 20  # A smaller commit is quicker than a reader.
_NEGLIGIBLE = 1 << 20
_MAX_KEPT = 20  # With the 100 layers that a sandbox may start from, this stays under Docker's limit.
_MAX_FAILURES = 3
_OVERSHOOT = 4 << 30  # More than a real writer gets past the disk limit.


@dataclass(frozen=True)
class _Copy:
    layer: DockerLayer
    folders: Folders
    stored: int  # The bytes in its own layer and in those of the copies below it.


class Copies:
    def __init__(
        self, engine: Engine, container: str, lineage: Lineage, disk_mb: int, untouched_before: int, created: float
    ) -> None:
        self._engine, self._container, self._lineage, self._disk_mb = engine, container, lineage, disk_mb
        self._created, self._untouched_before = created, untouched_before
        self._kept: list[_Copy] = []  # Each lies on the one before it. The first is a commit.
        self._whole: Folders = {}  # Later listings leave out the folders that were never touched.
        self._failures = 0
        self._slow_seconds: float | None = None  # A commit that takes longer may be one of many small files.

    def make(self) -> DockerLayer:
        """Raises Fault if the files are far larger than the disk limit."""
        with self._paused() as is_paused:
            can_read = is_paused and self._untouched_before > 0 and self._failures < _MAX_FAILURES
            if can_read and self._kept:
                with self._unless_it_fails(), self._reading(self._untouched_before) as reader:
                    layer, self._failures = self._follow(reader), 0
                    return layer
                self.drop()
            self._refuse_excess(self._written(is_paused))
            started = time.monotonic()
            layer = self._commit()
            if can_read:
                self._keep_if_costly(layer, time.monotonic() - started)
            return layer

    def drop(self) -> None:
        self._kept, self._whole = [], {}

    def _written(self, is_paused: bool) -> int:
        if is_paused and self._engine.has_containerd_store:  # That store counts only the blocks that are in use.
            with self._unless_it_fails(), self._reading(self._untouched_before) as reader:
                return Listing(reader.listing(), self._created).written
        return layers.sizes(self._engine, self._container)[1]

    def _refuse_excess(self, written: int) -> None:
        """Sparse files are made at once and take no room, but a copy holds them in full."""
        if written > (self._disk_mb << 20) + _OVERSHOOT:
            raise Fault(
                f"Docker would copy {written >> 20} MB, sparse files in full, and the disk limit is {self._disk_mb} MB."
            )

    def _commit(self) -> DockerLayer:
        engine, container = self._engine, self._container
        return layers.live_layer(engine, self._lineage, lambda name: layers.commit(engine, container, LIVE, name))

    def _keep_if_costly(self, layer: DockerLayer, seconds: float) -> None:
        # Most sandboxes are copied only once, so the first commit's time alone is no reason.
        is_slow = self._slow_seconds is not None and seconds > self._slow_seconds
        self._slow_seconds = self._slow_seconds or 1.0
        with self._unless_it_fails():
            if not is_slow and layers.top_size(self._engine, layer) < _WORTH_KEEPING:
                return
            with self._reading(0) as reader:
                listing = Listing(reader.listing(), self._created)
            if listing.cost >= _WORTH_KEEPING:
                self._kept, self._whole = [_Copy(layer, listing.folders, listing.written)], listing.folders
            else:
                self._slow_seconds = max(self._slow_seconds, 2 * seconds)  # The machine is busy.

    def _follow(self, reader: Reader) -> DockerLayer:
        listing = Listing(reader.listing(), self._created)
        self._refuse_excess(listing.written)
        changes = listing.changes_since(self._kept[-1].folders, self._whole)
        if not changes.cost:
            return self._kept[-1].layer
        # Layers are few, so the newest are replaced wherever that costs little more.
        affordable = 2 * changes.cost + _NEGLIGIBLE
        while len(self._kept) > 1:
            if (merged := listing.changes_since(self._kept[-2].folders, self._whole)).cost > affordable:
                break
            changes = merged
            self._kept.pop()
        is_mostly_deleted = self._kept[-1].stored + changes.size > 2 * listing.cost
        if listing.cost > affordable and not is_mostly_deleted and len(self._kept) < _MAX_KEPT:
            return self._add(reader, listing, changes)
        self._kept.clear()
        layer = self._commit()
        if listing.cost >= _WORTH_KEEPING:
            self._kept.append(_Copy(layer, listing.folders, listing.written))
        return layer

    def _add(self, reader: Reader, listing: Listing, changes: Changes) -> DockerLayer:
        engine, below = self._engine, self._kept[-1]
        stored = below.stored + changes.size
        lineage = self._lineage._replace(hidden=self._lineage.hidden + stored - listing.written)
        with tempfile.TemporaryFile(dir=engine.owner.folder) as file:
            reader.pack(changes, file)
            layer = layers.live_layer(engine, lineage, lambda name: layers.add(engine, below.layer, file, name))
        earlier = below.folders  # Equal entries share their memory.
        folders = {path: earlier[path] if earlier.get(path) == new else new for path, new in listing.folders.items()}
        self._kept.append(_Copy(layer, folders, stored))
        return layer

    def _reading(self, untouched_before: int) -> contextlib.AbstractContextManager[Reader]:
        return reading(self._engine, self._lineage.origin, self._container, untouched_before)

    @contextlib.contextmanager
    def _unless_it_fails(self) -> Iterator[None]:
        try:
            yield
        except (Unreadable, Refused, OSError) as error:
            self._failures += 1
            _log.debug("The changes of %s cannot be copied alone: %s", self._container, str(error))

    @contextlib.contextmanager
    def _paused(self) -> Iterator[bool]:
        """False if it does not run, or if someone else has paused it."""
        try:
            with self._engine.api() as api:
                api.pause(self._container)
        except Refused:
            is_paused = False
        else:
            is_paused = True
        try:
            yield is_paused
        finally:
            if is_paused:
                with contextlib.suppress(Refused), self._engine.api() as api:  # It may have been about to end.
                    api.unpause(self._container)

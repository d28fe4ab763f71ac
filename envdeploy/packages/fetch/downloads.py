"""Getting an answer from the store or else from its registry, once however many ask."""

import asyncio
import contextlib
import hashlib
import logging
import shutil
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from envdeploy.errors import EnvDeployError
from envdeploy.packages.fetch.outbound import Outbound, Probes, Transient, is_markup
from envdeploy.packages.fetch.store import Entry, PartialEntry, Store
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Denied, Miss, Outage, OverBudget, Refusal

Digest = tuple[str, str]
"""A published hash: the name of one of hashlib's algorithms or `git`, and the hexadecimal value."""

_ABSENCE_SECONDS = 300
_OUTAGE_SECONDS = 30
# A download that ends within this time is checked before anyone sees a byte, so that a retry goes unnoticed.
_HOLD_SECONDS = 2
_SPARE_DISK = 256 << 20
_SMALL = 1_000_000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resource:
    """Something that the cache can serve."""

    key: str
    """Its name in the store. This says nothing of mirrors, so that a copied store works on any host."""
    what: str
    """Its name in messages."""
    fill: "Callable[[Download], Awaitable[None]]"
    fresh_for: float | None = None
    """Seconds, or None for what never changes."""
    source: str = ""
    """What it is made from. A page from another source is not fresh."""
    headers: dict[str, str] = field(default_factory=dict)
    """Sent with it to this asker, but not stored."""
    cost: int = 1
    """How many fetches of a lease's allowance it takes."""
    control: Callable[[], Awaitable[object]] | None = None
    """The part of `fill` that owes nothing to the request. An unforeseen error is a fault if this fails too."""
    is_derived: bool = False
    """Made from what the store holds, so it can be had offline."""
    small_fresh_for: float | None = None
    """In the place of `fresh_for`, if it turns out to be under a megabyte."""
    keeps_to_ranges: bool = False
    """A request for a range waits for the whole. Package clients cope with a 200, and would rather not wait."""
    admit: Callable[[LeaseState, Mapping[str, str]], None] = lambda lease, headers: None
    """Given its stored headers, raises a Refusal if a lease may not be sent it."""

    @property
    def source_hash(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()[:16]


class Download:
    """One resource on its way into the store."""

    def __init__(self, resource: Resource, owner: LeaseState, downloads: "Downloads") -> None:
        self.resource = resource
        self.owner = owner
        self.askers = {owner}
        self.draft = PartialEntry(downloads.store)
        self.headers: dict[str, str] = {}
        self.length: int | None = None
        self.validator = ""
        """By which its server knows whether it has changed."""
        self.refusal: Refusal | None = None
        self.status: int | None = None
        """Set once it is stored."""
        self.done = asyncio.Event()
        self.task: asyncio.Task[None] | None = None
        self._downloads = downloads
        self._charged = 0

    async def write(self, data: bytes) -> None:
        await self._reserve(self.draft.size + len(data))
        self.draft.write(data)

    async def expect(self, length: int | None) -> None:
        await self._reserve(length or 0)
        self.length = length

    async def fetch(
        self, address: str, probes: Probes, digest: Digest | None = None, *, may_be_markup: bool = False
    ) -> None:
        """Fill from a registry, with retries."""
        outbound, what = self._downloads.outbound, self.resource.what

        async def attempt() -> None:
            # Only a hash can show that two pieces belong together.
            start = self.draft.size if digest and self.draft.size < (self.length or 0) else 0
            async with outbound.open(address, what, {"Range": f"bytes={start}-"} if start else {}) as response:
                if response.status == 200:
                    self.draft.restart()
                    await self.expect(response.content_length)
                elif not (start and response.headers.get("Content-Range", "").startswith(f"bytes {start}-")):
                    self.draft.restart()
                    raise Transient(f"HTTP {response.status}")
                async for chunk in response.content.iter_any():
                    outbound.received += len(chunk)
                    if not (self.draft.size or digest or may_be_markup) and is_markup(chunk):
                        raise Transient("a web page comes in its place")
                    await self.write(chunk)
            if digest and not await self._matches(digest):
                self.draft.restart()
                raise Transient("it does not match its published hash")

        await outbound.persist(attempt, what, probes)
        outbound.note_delivery(address)

    async def copy(self, path: Path, digest: Digest | None) -> None:
        """Fill from one of the host's local indexes."""
        try:
            file = path.open("rb")
        except FileNotFoundError:
            raise Absent(self.resource.what) from None
        with file:
            while chunk := await asyncio.to_thread(file.read, 1 << 20):
                await self.write(chunk)
        if digest and not await self._matches(digest):
            raise Refusal(502, f"{self.resource.what} does not match its published hash.")

    async def _matches(self, digest: Digest) -> bool:
        algorithm, value = digest
        if algorithm == "sha256":
            return self.draft.sha256.hexdigest() == value.lower()
        start = hashlib.sha1(b"blob %d\0" % self.draft.size) if algorithm == "git" else hashlib.new(algorithm)
        with self.draft.path.open("rb") as file:
            return (await asyncio.to_thread(hashlib.file_digest, file, lambda: start)).hexdigest() == value.lower()

    async def _reserve(self, size: int) -> None:
        if size > self._charged:
            more = size - self._charged
            self.owner.charge(more, self.resource.what)
            self._charged = size
            await self._downloads.make_room(more, self)

    @property
    def unwritten(self) -> int:
        return max(self._charged - self.draft.size, 0)


class Downloads:
    def __init__(self, store: Store, cap: int, offline: bool) -> None:
        self.store = store
        self.outbound = Outbound()
        self.offline = offline
        self.cap = cap
        self._running: dict[str, Download] = {}
        self._failed: dict[str, float] = {}
        self._size = 0
        self._measured = -1e9
        self._trimming = asyncio.Lock()

    async def get(self, lease: LeaseState, resource: Resource) -> Entry:
        """The whole resource, which the caller closes. Raises a Refusal."""
        found = await self.follow(lease, resource, None)
        assert isinstance(found, Entry)
        return found

    async def follow(
        self, lease: LeaseState, resource: Resource, hold: float | None = _HOLD_SECONDS
    ) -> Entry | Download:
        """Like `get`, but a file that is slow to arrive is given as its download, to be read as it grows."""
        while not (entry := self._stored(resource, fresh=not self.offline)):
            if self.offline and not resource.is_derived:
                raise Miss(resource.what)
            download = self._running.get(resource.key) or await self._begin(lease, resource)
            if download is None:
                continue
            download.askers.add(lease)
            while not download.done.is_set():
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(hold):
                        await download.done.wait()
                if not download.done.is_set() and download.draft.size:
                    return download
            refusal = download.refusal
            if refusal is None:
                if download.status and (entry := self.store.open(resource.key)):
                    break
            elif not isinstance(refusal, Denied) or download.owner is lease:  # Another lease may be allowed more.
                if entry := self._stand_in(resource, refusal):
                    break
                raise refusal
        if resource.key not in lease.seen:
            lease.seen.add(resource.key)
            self.store.promote(entry)
        if entry.status != 200:
            entry.file.close()
            raise Absent(resource.what, entry.headers)
        return entry

    def has(self, key: str) -> bool:
        """Whether a file is stored under `key`."""
        if entry := self.store.open(key):
            entry.file.close()
        return bool(entry and entry.status == 200)

    def leave(self, lease: LeaseState) -> None:
        """Stop the downloads that only this lease wanted. Until now they went on: uv hangs up halfway on purpose."""
        for download in list(self._running.values()):
            download.askers.discard(lease)
            if not download.askers and download.task:
                download.task.cancel()

    async def settle(self, lease: LeaseState) -> None:
        """A step has ended. Its client may have given up on a registry that hangs, before the cache would have."""
        waiting = [download.task for download in self._running.values() if lease in download.askers]
        for found in await asyncio.gather(*map(self.outbound.rule_out_hanging, waiting), return_exceptions=True):
            if isinstance(found, Outage):
                lease.refused(found)

    async def make_room(self, size: int, download: Download) -> None:
        """Evict if the disk is nearly full."""
        if size < 1 << 20 and download.draft.size % (64 << 20) > size:
            return
        needed = _SPARE_DISK + sum(other.unwritten for other in self._running.values() if other.owner is download.owner)
        short = needed - shutil.disk_usage(self.store.folder).free
        if short > 0:
            await self._trim(self.cap)
            if short < self._size / 2:
                await self._trim(self._size - short)
            elif needed > 2 * _SPARE_DISK:
                raise OverBudget(f"{download.resource.what} is too large for the package cache's disk.")

    def _stored(self, resource: Resource, fresh: bool) -> Entry | None:
        entry = self.store.open(resource.key)
        if entry is None or not fresh:
            return entry
        life = resource.small_fresh_for if resource.small_fresh_for and entry.size < _SMALL else resource.fresh_for
        life = life if entry.status == 200 else min(life or 1e9, _ABSENCE_SECONDS)
        if life is None:
            return entry
        retried = entry.status == 200 and self._failed.get(resource.key, 0) > time.time() - _OUTAGE_SECONDS
        if entry.source == resource.source_hash and (retried or abs(time.time() - entry.fetched) < life):
            return entry
        entry.file.close()
        return None

    def _stand_in(self, resource: Resource, refusal: Refusal) -> Entry | None:
        """An old page is better than a lost episode."""
        if refusal.status >= 500 and (entry := self.store.open(resource.key)):
            if entry.source == resource.source_hash and (entry.status == 200 or not isinstance(refusal, Outage)):
                self._failed[resource.key] = time.time()
                return entry
            entry.file.close()
        return None

    async def _begin(self, lease: LeaseState, resource: Resource) -> Download | None:
        # All waiting comes before the download is visible, so a lease that floods delays only itself.
        await lease.fetches.wait(resource.cost)
        await lease.slots.acquire()
        download = None
        try:
            await lease.failures.wait(0)
            if entry := self._stored(resource, fresh=True):
                entry.file.close()
                return None
            if resource.key in self._running:
                return self._running[resource.key]
            download = self._running[resource.key] = Download(resource, lease, self)
        except OSError as error:
            raise Outage(f"The package cache cannot write to {self.store.folder}: {error}") from error
        finally:
            if download is None:
                lease.slots.release()
        download.task = asyncio.create_task(self._run(download))
        download.task.add_done_callback(lambda _: self._finish(download))
        return download

    async def _run(self, download: Download) -> None:
        resource, status = download.resource, 200
        try:
            try:
                await resource.fill(download)
            except Absent as absent:
                download.owner.failures.spend()
                download.draft.restart()
                status, download.headers = 404, absent.headers
            # Room is made first, or the newcomer, used by nobody yet, would be the first to go.
            self._size += download.draft.size + 4096
            if self._size > self.cap or self._measured < time.monotonic() - 300:
                await self._trim(max(self.cap - download.draft.size, 0))
                self._size += download.draft.size
            await asyncio.to_thread(download.draft.commit, resource.key, status, download.headers, resource.source_hash)
            download.status = status
        except Refusal as refusal:
            download.owner.failures.spend(4 if refusal.status == 502 and not isinstance(refusal, Outage) else 1)
            download.refusal = refusal
        except (OSError, EnvDeployError) as error:
            download.refusal = Outage(f"The package cache cannot store {resource.what}: {error}")
        except Exception:
            _log.exception("Fetching %s", resource.what)
            download.owner.failures.spend(4)
            download.refusal = await _blame(resource)

    def _finish(self, download: Download) -> None:
        del self._running[download.resource.key]
        download.draft.close()
        download.owner.slots.release()
        download.done.set()
        if isinstance(download.refusal, Outage):
            if entry := self._stand_in(download.resource, download.refusal):
                entry.file.close()
                return
            for lease in download.askers:  # Also those whose client has given up waiting.
                lease.refused(download.refusal)

    async def _trim(self, cap: int) -> None:
        async with self._trimming:
            self._measured = time.monotonic()
            self._size = await asyncio.to_thread(self.store.trim, cap)


async def _blame(resource: Resource) -> Refusal:
    try:
        if resource.control:
            await resource.control()
    except Exception as error:
        return Outage(f"The package cache fails on {resource.what}, and on a good request too: {type(error).__name__}")
    return Refusal(502, f"The registry's answer for {resource.what} cannot be understood.")

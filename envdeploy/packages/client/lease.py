"""One sandbox's access to the node's cache, as the process that owns the sandbox holds it."""

import contextlib
import datetime
import json
import os
import select
import socket
import threading
import time
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from envdeploy.errors import Fault, SetupError
from envdeploy.packages import authority
from envdeploy.packages.client.process import CacheProcess

_RESTARTS_A_MINUTE = 5
_SETTLING_SECONDS = 90
_DYING_SECONDS = 20


@dataclass(frozen=True)
class Report:
    """What went wrong in the cache for one sandbox."""

    faults: tuple[str, ...] = ()
    """Failures that the agent cannot have caused."""
    misses: tuple[str, ...] = ()
    """What was asked for offline and is not in the cache."""
    notices: tuple[str, ...] = ()
    """Sentences for the agent about refusals and misses, since curl, git and pip hide the cache's own."""


_NOTHING = Report()


class Lease:
    """A sandbox's way to the cache. Starts the cache if need be, and again if it dies. Thread-safe.

    `as_of` hides Python releases uploaded after that day (UTC). `allow_hosts` can be read. `apt_sources` is the
    text of the image's apt sources, whose archives are served. `withheld` names the packages that are not.
    `only_latest` refuses the releases that were no longer current on the day of `as_of`. `tunnel_hosts` are reached as
    they are. `compiler` is a name for the sandbox's Python, and then a command that makes its bundles of bytecode.
    """

    def __init__(
        self,
        as_of: datetime.date | None = None,
        allow_hosts: Sequence[str] = (),
        apt_sources: str = "",
        withheld: Sequence[str] = (),
        only_latest: bool = False,
        tunnel_hosts: Sequence[str] = (),
        compiler: Sequence[str] = (),
    ) -> None:
        cache = CacheProcess.current()
        self._token = os.urandom(12).hex()
        self._hello = {
            "role": "lease",
            "token": self._token,
            "as_of": as_of and as_of.isoformat(),
            "allow_hosts": list(allow_hosts),
            "apt_sources": apt_sources,
            "withheld": list(withheld),
            "only_latest": only_latest,
            "tunnel_hosts": list(tunnel_hosts),
            "compiler": list(compiler),
            "authority": authority.of_home(cache.home),
        }
        self._listeners: list[socket.socket] = []
        self._events: dict[str, list[str]] = {}
        self._unread = b""
        self._used = self._is_settled = False
        self._closed = False
        self._control: socket.socket | None = None
        self._lock = threading.RLock()
        with _lock:
            self._link = _links.get(cache) or _links.setdefault(cache, _CacheConnection(cache))
        try:
            with self._lock:
                self._control = self._link.join(self)
        except OSError as error:
            raise SetupError(f"Cannot start the package cache at {cache.socket_path}: {error}") from error

    def serve(self, listener: socket.socket) -> None:
        """Have the cache answer on a listening socket, in place of the last. The caller may close its own copy."""
        with self._lock:
            self._refuse_if_closed()
            # Our copy keeps the port open, and connections queued, while a dead cache is replaced.
            for old in self._listeners:
                old.close()
            self._listeners = [listener.dup()]
            try:
                if self._control is None:
                    raise BrokenPipeError
                socket.send_fds(self._control, [b"L"], [listener.fileno()])
            except OSError:
                self._recover()

    def connect(self) -> socket.socket:
        """One new stream to the cache, as if the sandbox had connected to ADDRESS. Raises Fault if there is none."""
        hello = {"role": "stream", "token": self._token}
        self._refuse_if_closed()
        with contextlib.suppress(OSError):
            return self._link.cache.dial(hello)
        with self._lock:
            self._refuse_if_closed()
            with contextlib.suppress(OSError):
                return self._link.cache.dial(hello)  # Another thread has recovered meanwhile.
            self._hang_up()  # The cache may be alive still, with its socket deleted.
            self._recover()
            try:
                return self._link.cache.dial(hello)
            except OSError as error:
                raise Fault(self._lost(error)) from error

    def settle(self) -> None:
        """Have the cache find out whether the registries that this sandbox still waits for are down."""
        with self._lock, contextlib.suppress(OSError):
            if self._closed or not self._read() or not self._used or not self._control:
                return
            self._is_settled, deadline, readable = False, time.monotonic() + _SETTLING_SECONDS, select.poll()
            readable.register(self._control, select.POLLIN)
            self._control.send(b"S")
            while self._read() and not self._is_settled and time.monotonic() < deadline:
                readable.poll(1000)

    def report(self) -> Report:
        """What went wrong since the last call."""
        with self._lock:
            if self._closed:
                return _NOTHING
            if not self._read():
                self._recover()
            elif self._used and self._control:
                self._used = False
                with contextlib.suppress(OSError):
                    self._control.send(b"R")
            if not self._events:
                return _NOTHING
            events, self._events = self._events, {}
        return Report(*(tuple(dict.fromkeys(events.get(kind, ()))) for kind in ("fault", "miss", "notice")))

    def close(self) -> None:
        """End the sandbox's connections, and the downloads that nobody else wants."""
        with self._lock:
            self._hang_up()
            self._let_go()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _hang_up(self) -> None:
        # Closing is not enough: a child forked by native code may hold a copy.
        if self._control and not self._closed:
            with contextlib.suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)

    def _let_go(self) -> None:
        self._closed = True
        for held in filter(None, [self._control, *self._listeners]):
            held.close()

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise Fault("This sandbox's lease on the package cache is closed.")

    def _offer_listeners(self, control: socket.socket) -> None:
        for listener in self._listeners:
            listener.listen(socket.SOMAXCONN)
            socket.send_fds(control, [b"L"], [listener.fileno()])

    def _read(self) -> bool:
        """Take in the cache's messages. False if it is gone."""
        while self._control:
            try:
                data = self._control.recv(1 << 16, socket.MSG_DONTWAIT)
            except BlockingIOError:
                return True
            except OSError:
                break
            if not data:
                break
            *lines, self._unread = (self._unread + data).split(b"\n")
            for kind, text in map(json.loads, lines):
                if kind == "used":
                    self._used = True
                elif kind == "settled":
                    self._is_settled = True
                else:
                    self._events.setdefault(kind, []).append(text)
        return False

    def _recover_if_cut(self) -> bool:
        """False if the connection is still open."""
        with self._lock:
            if not self._closed and self._read():
                return False
            self._recover()
            return True

    def _recover(self) -> None:
        """Replace the connection if the cache has died."""
        if self._closed or self._read():
            return
        if self._used:
            self._events.setdefault("fault", []).append(f"The package cache died while in use. See {self._log}.")
        if self._control:
            self._control.close()
        self._control, self._unread, self._used = None, b"", False
        try:
            self._control = self._link.join(self)
        except OSError as error:
            self._lost(error)
            for listener in self._listeners:  # So that the sandbox is refused, and does not wait in the queue.
                with contextlib.suppress(OSError):
                    listener.listen()  # Shutting it twice in a row would mark it as shut for good.
                    listener.shutdown(socket.SHUT_RDWR)

    def _lost(self, error: OSError) -> str:
        reason = f"The package cache died and cannot be restarted: {error}. See {self._log}."
        self._events.setdefault("fault", []).append(reason)
        return reason

    @property
    def _log(self) -> str:
        return str(self._link.cache.log)


class _CacheConnection:
    """This process's hold on a cache: it keeps the cache alive between episodes, and notices at once if it dies."""

    def __init__(self, cache: CacheProcess) -> None:
        self.cache = cache
        self.leases: weakref.WeakSet[Lease] = weakref.WeakSet()
        self.lifeline: socket.socket | None = None
        self._environment = dict(os.environb)
        self._deaths: list[float] = []
        self._lock = threading.Lock()

    def join(self, lease: Lease) -> socket.socket:
        with self._lock:
            self._deaths = [when for when in self._deaths if when > time.monotonic() - 60]
            if len(self._deaths) >= _RESTARTS_A_MINUTE:
                raise OSError(f"it died {len(self._deaths)} times within a minute (its log is {self.cache.log})")
            try:
                control = self._reach(lease)
            except OSError:  # It may have ended just now, for want of clients.
                self._deaths.append(time.monotonic())
                control = self._reach(lease)
            self.leases.add(lease)
            return control

    def _reach(self, lease: Lease) -> socket.socket:
        control = self.cache.reach(lease._hello, self._environment)
        try:
            self._hold()
            lease._offer_listeners(control)
        except OSError:
            control.close()
            raise
        return control

    def _hold(self) -> None:
        if self.lifeline is None:
            self.lifeline = self.cache.dial({"role": "lifeline"})
            threading.Thread(target=self._watch, args=[self.lifeline], name="package-cache", daemon=True).start()

    def _watch(self, lifeline: socket.socket) -> None:
        with contextlib.suppress(OSError), lifeline:
            lifeline.recv(1)
        with self._lock:
            self.lifeline = None
            leases = [lease for lease in self.leases if not lease._closed]
            if leases:
                self._deaths.append(time.monotonic())
        # A dying process closes its sockets one by one, so a lease's may still be open.
        waiting, deadline = leases, time.monotonic() + _DYING_SECONDS
        while (waiting := [lease for lease in waiting if not lease._recover_if_cut()]) and time.monotonic() < deadline:
            time.sleep(0.01)
        # A lease that recovered by itself, just before this thread woke, found the old lifeline still in place.
        with self._lock, contextlib.suppress(OSError):
            if any(lease._control and not lease._closed for lease in leases):
                self._hold()


_links: dict[CacheProcess, _CacheConnection] = {}
_lock = threading.Lock()


def _forget() -> None:
    """In a forked child: the parent's leases are the parent's, and must end when it does."""
    global _lock
    _lock = threading.Lock()
    for link in _links.values():
        if link.lifeline:
            link.lifeline.close()
        for lease in link.leases:
            lease._lock = threading.RLock()
            lease._let_go()
    _links.clear()


os.register_at_fork(after_in_child=_forget)

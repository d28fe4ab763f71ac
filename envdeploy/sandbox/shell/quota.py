"""The disk limit. Few filesystems can enforce one on a folder, so a thread measures busy sandboxes."""

import contextlib
import logging
import os
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

from envdeploy.errors import EnvDeployError

_log = logging.getLogger(__name__)

_FASTEST_WRITER = 4 << 30  # bytes a second
SLACK = 1 << 20
AMPLE = 1 << 30


def free_bytes(folder: Path | None) -> int:
    """On the disk that holds the folder. 0 for one that is gone, or on another machine."""
    with contextlib.suppress(OSError):
        return shutil.disk_usage(folder).free if folder else 0
    return 0


class Quota:
    """Calls `stop` when a sandbox is over its limit and still growing, so that it can always delete files.

    `measure` gives the bytes that the sandbox started with, and those written since. `fallocate` outruns any writer,
    so the free space of the disk that holds `folder` is watched too.
    """

    def __init__(
        self, limit: int, measure: Callable[[], tuple[int, int]], stop: Callable[[], None], folder: Path | None = None
    ) -> None:
        self._limit, self._measure, self._stop, self._folder = limit, measure, stop, folder
        self._was_free = free_bytes(self._folder)
        self._used = self._written = 0
        self._cost = 0.0
        self._busy_since: float | None = None
        self._busy_seconds = 0.0
        self._hit = False
        self._measuring = threading.Lock()

    def watch(self) -> None:
        """Processes may write from now on."""
        if self._busy_since is None:
            self._busy_since = time.monotonic()
            _watcher.add(self)

    def rest(self) -> None:
        """No process is left that could write."""
        _watcher.discard(self)
        self._busy_seconds, self._busy_since = self._unmeasured(), None

    def was_hit(self) -> bool:
        """Whether the limit was hit since the last call."""
        if self._could_be_full():
            self._enforce()
        with self._measuring:  # A backend may end the commands while it measures.
            hit, self._hit = self._hit, False
        return hit

    def has_room(self) -> bool:
        """Whether so much is left that a fork's programs would not notice how much. It does not measure."""
        free = free_bytes(self._folder)
        return self._used + max(self._was_free - free, 0) < self._limit // 2 and free > AMPLE

    def poll(self) -> None:
        # Measuring visits every file. While the disk shows no cause, it gets a hundredth of the time.
        patience = 100 if self._folder and not self._has_fallen() else 3
        if self._unmeasured() > patience * self._cost and self._could_be_full():
            self._enforce()

    def _could_be_full(self) -> bool:
        return self._unmeasured() * _FASTEST_WRITER > self._limit - self._used or self._has_fallen()

    def _has_fallen(self) -> bool:
        """Whether the disk has lost as much as is left to the sandbox. What others delete can hide that."""
        return self._was_free - free_bytes(self._folder) > self._limit - self._used

    def _unmeasured(self) -> float:
        since = self._busy_since
        return self._busy_seconds + (0 if since is None else time.monotonic() - since)

    def _enforce(self) -> None:
        with self._measuring:
            started = time.monotonic()
            self._busy_seconds, self._was_free = 0, free_bytes(self._folder)
            if self._busy_since is not None:
                self._busy_since = started
            try:
                inherited, written = self._measure()
            except (EnvDeployError, OSError):
                return  # The owner of the sandbox finds out by itself.
            self._used = inherited + written
            if self._used > self._limit and written > self._written + SLACK:
                self._hit, self._written = True, written
                self._stop()
                with contextlib.suppress(EnvDeployError, OSError):  # It may also have taken space back.
                    self._written = min(written, self._measure()[1])
            elif self._used <= self._limit or written < self._written:
                self._written = written
            self._cost = time.monotonic() - started


class _QuotaThread:
    """One thread for all quotas of a process. It runs only while some sandbox is busy."""

    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self._quotas: set[Quota] = set()
        self._lock = threading.Lock()
        self._running = False

    def add(self, quota: Quota) -> None:
        with self._lock:
            self._quotas.add(quota)
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="envdeploy-quota", daemon=True).start()

    def discard(self, quota: Quota) -> None:
        with self._lock:
            self._quotas.discard(quota)

    def _run(self) -> None:
        while True:
            time.sleep(0.1)
            with self._lock:
                quotas = list(self._quotas)
                if not quotas:
                    self._running = False
                    return
            while quotas:
                try:
                    quotas.pop().poll()
                except Exception:  # The other sandboxes still need this thread.
                    _log.exception("Could not enforce a sandbox's disk limit")


_watcher = _QuotaThread()

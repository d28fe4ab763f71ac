"""The disk limit for `fallocate`, which could fill a disk long before the owner next measures the sandbox."""

import ctypes
import errno
import functools
import os
import time

from . import layers, system

_FREES = 0x02 | 0x08 | 0x20  # Punching a hole, and collapsing or inserting a range.
_IN_MEMORY = ("/dev/", "/memfd:")
_BYTES_A_SECOND = 4 << 30


class Allocations:
    """Measuring is slow, so it is done again only when a small share of the limit has been handed out."""

    def __init__(self, limit: int, inherited: list[str], upper: str) -> None:
        self._limit, self._inherited, self._upper = limit, inherited, upper
        self._credit = self._share = limit // 64
        self._all_made_at = 0.0

    def refusal(self, call: system.HeldCall) -> int:
        """The error that the call ends with, or 0 if the kernel may carry it out."""
        descriptor, mode, offset, length = (ctypes.c_int64(each).value for each in call.arguments[:4])
        if mode & _FREES or length <= 0:
            return 0
        if length > self._limit:
            return errno.EDQUOT
        file = f"/proc/{call.pid}/fd/{ctypes.c_int(descriptor).value}"
        try:
            if os.readlink(file).startswith(_IN_MEMORY):
                return 0
            if offset == 0:
                length = max(0, length - 512 * os.stat(file).st_blocks)
        except OSError:
            pass  # It counts in full.
        return 0 if self._take(length) else errno.EDQUOT

    def _take(self, size: int) -> bool:
        if size > self._credit:
            # Nothing tells us when a call has ended, and those that still run would not be measured.
            time.sleep(max(0, self._all_made_at - time.monotonic()))
            room = self._limit - self._inherited_size - layers.size(self._upper)
            if size > room:
                return False
            self._credit = min(room, size + self._share)
        self._credit -= size
        self._all_made_at = max(self._all_made_at, time.monotonic()) + size / _BYTES_A_SECOND
        return True

    @functools.cached_property
    def _inherited_size(self) -> int:
        return sum(map(layers.size, self._inherited))

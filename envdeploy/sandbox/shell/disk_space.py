"""Telling a disk that others have filled from one that the sandbox has."""

import os
import time

from envdeploy.errors import Fault
from envdeploy.sandbox.shell.quota import AMPLE
from envdeploy.sandbox.shell.session import Session

_NEEDED_AT_START = 32 << 20
_BYTES_A_FILE = 4096
_SETTLING_SECONDS = 3


class DiskSpace:
    """What a sandbox has written plus what is free. Its own writing does not change that sum: only others' does."""

    def __init__(self, session: Session) -> None:
        self._session, self._folder = session, session.sandbox.disk_folder
        if self._free() < AMPLE:
            session.sandbox.await_deletions()
        if (free := self._free()) < _NEEDED_AT_START:
            raise Fault(f"The disk that holds {self._folder} is full: {free >> 20} MB are left.")
        self._needed = min(AMPLE, session.sandbox.spec.resources.disk_mb << 20, free // 2)

    def check(self) -> None:
        """Raises Fault if others have taken the space."""
        if self._is_enough():
            return
        self._session.sandbox.await_deletions()  # A check's fork may have held it,
        if self._is_enough():
            return
        self._session.retire()  # or a deleted file that a process keeps open.
        deadline = time.monotonic() + _SETTLING_SECONDS
        while not self._is_enough():
            if time.monotonic() > deadline:
                raise Fault(f"Something else has filled the disk that holds {self._folder}.")
            time.sleep(0.1)

    def is_used_up(self) -> bool:
        """Whether the sandbox itself has left too little for a fork to start."""
        self.check()
        return self._free() < _NEEDED_AT_START

    def _is_enough(self) -> bool:
        return self._free() >= self._needed or sum(self._session.sandbox.disk_used()) + self._free() >= self._needed

    def _free(self) -> int:
        if self._folder is None:
            return 2 * AMPLE
        status = os.statvfs(self._folder)
        free = status.f_bavail * status.f_frsize
        return min(free, status.f_favail * _BYTES_A_FILE) if status.f_files else free

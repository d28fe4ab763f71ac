"""Seeing that a sandbox's files changed, at a cost that does not grow with their number."""

import contextlib
import errno
import os
import re
import struct
import threading

from . import system

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0x40, 0x80, 0x100, 0x200
_OVERFLOW, _IGNORED, _IS_FOLDER = 0x4000, 0x8000, 0x40000000
_MASK = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_MAX_UNWATCHED = 10_000
_PROC_ROOT = 1
_SHARED_FILE = re.compile(rb"s [0-9a-f]+ \S+ \d+ +/(?!dev/|memfd:|SYSV)(.*)")
_EVENT = struct.Struct("iIII")


class Watch:
    """The state of one overlay's upper folder. Paths start there, and end in a slash."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.changed = False
        self.unwatched = {"/"}  # Folders that are new or have moved, with all below them.
        self.hopeless = False
        self.paths: dict[int, str] = {}


class Watcher:
    """One inotify instance for all sandboxes: users get few of them, and closing one is slow."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watches: dict[int, Watch] = {}
        try:
            self._inotify = system.inotify_open()
        except OSError:
            self._inotify = -1  # Every watch then fails, and every step counts as a change.

    def add(self, root: str) -> Watch:
        watch = Watch(root)
        self.changed(watch)
        return watch

    def changed(self, watch: Watch) -> bool:
        with self._lock:
            self._drain()
            changed, watch.changed = watch.changed, False
            unwatched, watch.unwatched = watch.unwatched, set()
        if unwatched and not watch.hopeless:
            try:
                self._walk(watch, unwatched)
            except OSError:
                # Too many folders, or too deep. Its watches are of more use to the other sandboxes.
                watch.hopeless = True
                self.remove(watch)
        return changed or bool(unwatched) or watch.hopeless

    def remove(self, watch: Watch) -> None:
        with self._lock:
            for number in watch.paths:
                del self._watches[number]
                system.inotify_remove(self._inotify, number)
            watch.paths.clear()

    def _walk(self, watch: Watch, paths: set[str]) -> None:
        root, pending, seen = os.open(watch.root, os.O_PATH), sorted(paths), set()
        try:
            while pending:
                if (path := pending.pop()) not in seen:
                    seen.add(path)
                    pending += [f"{path}{name}/" for name in self._watch_one(watch, root, path)]
        finally:
            os.close(root)

    def _watch_one(self, watch: Watch, root: int, path: str) -> list[str]:
        """Returns the folders in it."""
        try:
            folder = system.open_inside(root, path, links=False)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                return []  # If it has moved, another event tells where to.
            raise
        try:
            with self._lock:
                number = system.inotify_add(self._inotify, f"/proc/self/fd/{folder}", _MASK)
                self._watches[number], watch.paths[number] = watch, path
            with os.scandir(folder) as entries:
                return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        finally:
            os.close(folder)

    def _drain(self) -> None:
        with contextlib.suppress(OSError):
            # A job that writes without pause must not keep us here; a full queue is less than this.
            for _ in range(64):
                self._note(os.read(self._inotify, 1 << 18))
            self._note(_EVENT.pack(-1, _OVERFLOW, 0, 0))

    def _note(self, data: bytes) -> None:
        offset = 0
        while offset < len(data):
            number, mask, _, length = _EVENT.unpack_from(data, offset)
            offset += _EVENT.size + length
            name = data[offset - length : offset]
            if mask & _OVERFLOW:
                for each in self._watches.values():
                    each.unwatched = {"/"}
            elif watch := self._watches.get(number):
                if mask & _IGNORED:
                    del self._watches[number]
                    del watch.paths[number]
                    continue
                watch.changed = True
                if mask & _IS_FOLDER and mask & (_CREATE | _MOVED_TO):
                    watch.unwatched.add(watch.paths[number] + os.fsdecode(name.rstrip(b"\0")) + "/")
                    if len(watch.unwatched) > _MAX_UNWATCHED:
                        watch.unwatched = {"/"}


def maps_files(pid: int) -> bool:
    """Whether a process in this one's sandbox can write to a file through memory, which inotify does not report."""
    with contextlib.ExitStack() as opened:
        processes = os.open(f"/proc/{pid}/root/proc", os.O_DIRECTORY | os.O_NOFOLLOW)
        opened.callback(os.close, processes)
        if os.fstat(processes).st_ino != _PROC_ROOT:
            return True
        for name in os.listdir(processes):
            if name.isdigit() and name != "1":
                with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                    with open(os.open(f"{name}/maps", os.O_RDONLY, dir_fd=processes), "rb", buffering=0) as maps:
                        shared = _SHARED_FILE.findall(maps.read())
                    if any(not path.endswith(b"gconv-modules.cache") for path in shared):
                        return True
    return False

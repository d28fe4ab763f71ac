"""Renaming a folder that lies in a lower layer, which overlayfs refuses with EXDEV.

A snapshot puts the agent's own folders there. So each rename waits until the keeper has looked at it, and has rebuilt
the folder in the upper layer if need be. The kernel then carries out the call as it was made.
"""

import contextlib
import ctypes
import errno
import os
import stat
import threading
from collections.abc import Callable, Iterator

from . import seccomp, system

_CURRENT_FOLDER = -100
_MAX_DEPTH = 100  # Each level holds two descriptors.


class Renames:
    """Those of one sandbox, whose overlay is `root`."""

    def __init__(self, root: int) -> None:
        self.busy = threading.Lock()
        self._root = os.dup(root)

    def release(self) -> None:
        """Let go of the overlay, so that it can be unmounted."""
        with self.busy:
            os.close(self._root)
            self._root = -1

    def prepare(self, listener: int, call: system.HeldCall) -> None:
        with self.busy, contextlib.suppress(OSError, OverflowError):
            self._prepare(listener, call)

    def _prepare(self, listener: int, call: system.HeldCall) -> None:
        above, name = os.path.split(_source(call).rstrip("/"))
        if name in ("", ".", ".."):
            return
        with _closing(system.open_inside(self._root, above + "/")) as parent:
            if stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
                _make_renamable(parent, name, lambda: system.require_waiting(listener, call))


def _source(call: system.HeldCall) -> str:
    """The path that is to be renamed. The caller may lie, which only gets another of its own folders rebuilt."""
    folder, address = (_CURRENT_FOLDER, call.arguments[0]) if call.number == seccomp.RENAME else call.arguments[:2]
    folder = ctypes.c_int(folder).value
    with _closing(os.open(f"/proc/{call.pid}/mem", os.O_RDONLY)) as memory:
        path = os.fsdecode(os.pread(memory, 4096, address).partition(b"\0")[0])
    start = "cwd" if folder == _CURRENT_FOLDER else f"fd/{folder}"
    return path if path.startswith("/") else os.path.join(os.readlink(f"/proc/{call.pid}/{start}"), path)


def _make_renamable(parent: int, name: str, go_on: Callable[[], None]) -> None:
    if _move(parent, name, parent, spare := _spare_name()):
        _move(parent, spare, parent, name)
    else:
        _rebuild(parent, name, go_on, _MAX_DEPTH)


def _rebuild(parent: int, name: str, go_on: Callable[[], None], levels: int) -> None:
    """Move its entries to a new folder, which takes its place. After any error they are back where they were."""
    if not levels:
        raise OSError(errno.ELOOP, "the folder is too deep")
    with _folder(parent, name) as old:
        status = os.fstat(old)
        os.mkdir(spare := _spare_name(), dir_fd=parent)
        with _folder(parent, spare) as new:
            try:
                os.fchown(new, status.st_uid, status.st_gid)
                os.fchmod(new, stat.S_IMODE(status.st_mode))
                for entry in os.listdir(old):
                    go_on()
                    if not _move(old, entry, new, entry):
                        _rebuild(old, entry, go_on, levels - 1)
                        _move(old, entry, new, entry)
                os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))
                os.rename(spare, name, src_dir_fd=parent, dst_dir_fd=parent)
            except OSError:
                for entry in os.listdir(new):
                    _move(new, entry, old, entry)
                os.rmdir(spare, dir_fd=parent)
                raise


def _move(source: int, name: str, target: int, new_name: str) -> bool:
    try:
        os.rename(name, new_name, src_dir_fd=source, dst_dir_fd=target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        return False
    return True


def _spare_name() -> str:
    return f".renaming-{os.urandom(6).hex()}"


def _folder(parent: int, name: str) -> contextlib.AbstractContextManager[int]:
    return _closing(os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent))


@contextlib.contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)

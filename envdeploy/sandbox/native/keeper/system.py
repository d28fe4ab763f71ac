"""The system calls that Python's `os` lacks."""

import ctypes
import fcntl
import os
import struct
from typing import NamedTuple

_MS_NOSUID = 2
_MNT_DETACH = 2
_CLONE_NEWNET = 0x40000000
_OPENAT2 = 437
_RESOLVE_NO_XDEV, _RESOLVE_NO_SYMLINKS, _RESOLVE_IN_ROOT = 0x01, 0x04, 0x10
_SECCOMP = {"x86_64": 317, "aarch64": 277}
_SET_FILTER, _NEW_LISTENER, _CONTINUE = 1, 8, 1
_RECEIVE, _SEND, _IS_VALID = 0xC0502100, 0xC0182101, 0x40082102
_NOTIFICATION = struct.Struct("QIIiIQ6Q")

_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), what)
    return result


def mount(kind: str, target: str, options: str) -> None:
    flags = ctypes.c_ulong(_MS_NOSUID)
    _checked(_libc.mount(kind.encode(), os.fsencode(target), kind.encode(), flags, options.encode()), f"mount {kind}")


def detach(target: str) -> None:
    _checked(_libc.umount2(os.fsencode(target), _MNT_DETACH), "umount")


def filesystem_type(path: str) -> int:
    status = (ctypes.c_ulong * 32)()
    _checked(_libc.statfs(os.fsencode(path), status), path)
    return int(status[0])


def enter_network(descriptor: int) -> None:
    """Move the calling thread into a network namespace."""
    _checked(_libc.setns(descriptor, _CLONE_NEWNET), "setns")


def open_inside(root: int, path: str, *, links: bool = True) -> int:
    """Open a path for reading as if `root` were the root, wherever its links point."""
    resolve = _RESOLVE_IN_ROOT | _RESOLVE_NO_XDEV | (0 if links else _RESOLVE_NO_SYMLINKS)
    how = struct.pack("QQQ", os.O_RDONLY | os.O_NONBLOCK | os.O_CLOEXEC, 0, resolve)
    while True:
        try:
            return _checked(_libc.syscall(_OPENAT2, root, os.fsencode(path), how, ctypes.c_size_t(len(how))), path)
        except BlockingIOError:
            continue  # The kernel asks for another try when a rename or a mount raced with the lookup.


class HeldCall(NamedTuple):
    """A system call that waits for its listener."""

    id: int
    pid: int
    number: int
    arguments: list[int]


def hold_calls(program: bytes) -> int:
    """Load a seccomp filter into the calling thread, and return its listener."""
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    return _checked(_libc.syscall(_SECCOMP.get(os.uname().machine, -1), _SET_FILTER, _NEW_LISTENER, header), "seccomp")


def next_call(listener: int) -> HeldCall:
    fcntl.ioctl(listener, _RECEIVE, data := bytearray(_NOTIFICATION.size))
    key, pid, _, number, _, _, *arguments = _NOTIFICATION.unpack(data)
    return HeldCall(key, pid, number, arguments)


def require_waiting(listener: int, call: HeldCall) -> None:
    fcntl.ioctl(listener, _IS_VALID, struct.pack("Q", call.id))


def answer(listener: int, call: HeldCall, error: int) -> None:
    """End the call with this error. With 0, the kernel carries it out."""
    fcntl.ioctl(listener, _SEND, struct.pack("QqiI", call.id, 0, -error, 0 if error else _CONTINUE))


def inotify_open() -> int:
    return _checked(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "inotify")


def inotify_add(descriptor: int, path: str, mask: int) -> int:
    return _checked(_libc.inotify_add_watch(descriptor, os.fsencode(path), mask), path)


def inotify_remove(descriptor: int, watch: int) -> None:
    _libc.inotify_rm_watch(descriptor, watch)

"""The program behind the empty layer: a FUSE filesystem that writes a trail.

It has the folders of the layers below, with their owners, modes and times, since overlayfs shows the top one's. When it
cannot be exact it ends, and the check is run again without it. It starts for each check, so it imports little.
"""

import errno
import os
import stat
import struct
import sys

from . import trail

_LOOKUP, _GETATTR, _STATFS, _GETXATTR, _LISTXATTR, _INIT, _READDIR = 1, 3, 17, 22, 23, 26, 28
_UNANSWERED = (2, 36, 42)  # FORGET, INTERRUPT and BATCH_FORGET
_NO_OPENDIR = 1 << 24
_FOREVER = 1 << 30
_MAX_TRAIL = 16 << 20

_REQUEST, _REPLY = struct.Struct("IIQQ16x"), struct.Struct("IiQ")
_ENTRY, _VALID = struct.Struct("QQQQ8x"), struct.pack("Q8x", _FOREVER)
_ATTRIBUTES = struct.Struct("QQQqqqIIIIIII4xI4x")
_NOTHING = _ENTRY.pack(0, 0, _FOREVER, 0) + bytes(_ATTRIBUTES.size)
_FIXED: dict[int, bytes | int] = {
    _GETXATTR: errno.ENODATA,
    _INIT: struct.pack("IIIIHHII36x", 7, 31, 0, _NO_OPENDIR, 0, 0, 4096, 1),
    _STATFS: struct.pack("40xIII28x", 4096, 255, 4096),
}


class Tracer:
    """The layers below are mounted at the current folder. A node's number is its place in `_folders`."""

    def __init__(self, log: int) -> None:
        self._log, self._size = log, 0
        self._folders = [(b"", b""), (b"/", _attributes(os.lstat(".")))]
        self._nodes: dict[bytes, int] = {}

    def answer(self, operation: int, node: int, argument: bytes) -> bytes | int:
        """A number is an error."""
        folder, attributes = self._folders[node]
        if operation == _LOOKUP:
            return self._look_up(folder + argument[:-1])
        if operation == _READDIR:
            self._note(folder, trail.listing(b"." + folder))
            return b""
        if operation == _LISTXATTR:
            return b"" if any(argument[:4]) else bytes(8)  # No names, or that they take no room.
        return _VALID + attributes if operation == _GETATTR else _FIXED.get(operation, errno.ENOSYS)

    def _look_up(self, path: bytes) -> bytes:
        status, stamp = trail.look(b"." + path)
        self._note(path, stamp)
        if status is None or not stat.S_ISDIR(status.st_mode):
            return _NOTHING
        if trail.has_attributes(b"." + path):
            sys.exit("a folder has extended attributes, which this layer would hide")
        if (node := self._nodes.setdefault(path, len(self._folders))) == len(self._folders):
            self._folders.append((path + b"/", _attributes(status)))
        return _ENTRY.pack(node, 0, _FOREVER, _FOREVER) + self._folders[node][1]

    def _note(self, path: bytes, stamp: bytes) -> None:
        record = trail.record(path, stamp)
        self._size += len(record)
        if self._size > _MAX_TRAIL or os.write(self._log, record) < len(record):
            sys.exit("the trail is too long")


def _attributes(status: os.stat_result) -> bytes:
    times = [divmod(time, 10**9) for time in (status.st_atime_ns, status.st_mtime_ns, status.st_ctime_ns)]
    seconds, rests = zip(*times, strict=True)
    place = status.st_ino, status.st_size, status.st_blocks
    rights = status.st_mode, status.st_nlink, status.st_uid, status.st_gid
    return _ATTRIBUTES.pack(*place, *seconds, *rests, *rights, status.st_blksize)


def main() -> None:
    device, root, log = map(int, sys.argv[1:])
    os.fchdir(root)
    tracer = Tracer(log)
    while True:
        request = os.read(device, 1 << 14)
        _, operation, key, node = _REQUEST.unpack_from(request)
        if operation not in _UNANSWERED:
            answer = tracer.answer(operation, node, request[_REQUEST.size :])
            error, body = (answer, b"") if isinstance(answer, int) else (0, answer)
            try:  # noqa: SIM105 (contextlib is slow to import)
                os.write(device, _REPLY.pack(_REPLY.size + len(body), -error, key) + body)
            except FileNotFoundError:
                pass  # The caller was killed.

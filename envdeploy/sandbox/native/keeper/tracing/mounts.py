"""The keeper's part: mounting the empty layer, and holding a trail against a stack of layers."""

import contextlib
import functools
import os
import subprocess
import sys
from collections.abc import Iterator

from .. import system
from . import trail

_START = "import sys; sys.path.insert(0, sys.argv.pop(1)); from keeper.tracing.tracer import main; main()"
# Others may leave a file's times as they are when it is written through memory, as tmpfs does.
_EXT4, _XFS, _BTRFS = 0xEF53, 0x58465342, 0x9123683E


@functools.cache
def is_possible() -> bool:
    """Whether there is FUSE, and the scratch folder gives every change a time of its own."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK) or system.filesystem_type("l") not in (_EXT4, _XFS, _BTRFS):
        return False
    return os.stat("l").st_ctime_ns % 10**9 > 0


@contextlib.contextmanager
def empty_layer(lower: list[str], log: int) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """A mount point for the top of these layers, and the tracer that serves it for as long as an overlay has it.

    The tracer is no thread, since a process that waits for its own filesystem cannot be killed.
    """
    with contextlib.ExitStack() as mounted:
        root = os.open(mounted.enter_context(_merged(lower)), os.O_PATH)
        mounted.callback(os.close, root)
        with open("/dev/fuse", "r+b", buffering=0) as device:
            options = f"fd={device.fileno()},rootmode=40000,user_id=0,group_id=0"
            point = mounted.enter_context(_mounted("fuse", options))
            descriptors = (device.fileno(), root, log)
            python = [sys.executable, "-I", "-S", "-c", _START, __file__.rsplit("/", 3)[0], *map(str, descriptors)]
            tracer = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *python], pass_fds=descriptors, stderr=subprocess.DEVNULL
            )
        yield point, tracer


def unchanged(lower: list[str], log: int) -> int:
    with _merged(lower) as root:
        return trail.unchanged(root.encode(), os.pread(log, os.fstat(log).st_size, 0))


def _merged(lower: list[str]) -> contextlib.AbstractContextManager[str]:
    """The layers as one. Reading the agent's own overlay would leave times of access that tell what checks read."""
    return _mounted("overlay", f"lowerdir={':'.join(reversed(lower))},userxattr,xino=off")


@contextlib.contextmanager
def _mounted(kind: str, options: str) -> Iterator[str]:
    os.mkdir(point := os.urandom(6).hex())
    with contextlib.ExitStack() as undo:
        undo.callback(os.rmdir, point)
        system.mount(kind, point, options)
        undo.callback(system.detach, point)
        yield point

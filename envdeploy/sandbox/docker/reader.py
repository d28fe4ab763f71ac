"""A container that lists and packs the files of a paused sandbox.

The engine cannot say which files have changed since a commit, and the sandbox's own programs are the agent's. So a
trusted image joins the sandbox's processes while none of them runs, and looks through `/proc/1/root`.
"""

import contextlib
import io
import os
import secrets
import tarfile
import time
from collections.abc import Iterable, Iterator
from typing import IO

from envdeploy.sandbox.control.channel import STDOUT, Channel
from envdeploy.sandbox.control.supervisor import PATH, script
from envdeploy.sandbox.docker.engine import Engine, channel_on
from envdeploy.sandbox.docker.listing import WHITEOUT, Changes, Unreadable

_SILENT_SECONDS = 120
_ENDING_SECONDS = 10
_END_OF_TAR = bytes(2 * tarfile.BLOCKSIZE)


class Reader:
    def __init__(self, channel: Channel, mark: bytes) -> None:
        self._channel, self._mark = channel, mark

    def listing(self) -> bytes:
        said = io.BytesIO()
        self._receive(said)
        return said.getvalue()

    def pack(self, changes: Changes, file: IO[bytes]) -> None:
        """Write them as a layer. It can be asked once, after `listing`."""
        # Sorted, a folder comes before what it holds.
        paths = b"".join(path + b"\0" for path in sorted(changes.paths))
        if paths:
            self._channel.send(b"%d\n%s" % (len(paths), paths))
            self._receive(file)
            file.seek(-len(_END_OF_TAR), os.SEEK_END)
        file.writelines(_whiteouts(changes.deleted))
        file.write(_END_OF_TAR)

    def _receive(self, file: IO[bytes]) -> None:
        held, deadline = b"", time.monotonic() + _SILENT_SECONDS
        while held != self._mark:
            try:
                chunks = self._channel.receive(1)
            except EOFError:
                raise Unreadable("the reader failed") from None
            if chunks:
                deadline = time.monotonic() + _SILENT_SECONDS
            elif time.monotonic() > deadline:
                raise Unreadable("the reader does not answer")
            held += b"".join(data for stream, data in chunks if stream == STDOUT)
            file.write(held[: -len(self._mark)])
            held = held[-len(self._mark) :]


@contextlib.contextmanager
def reading(engine: Engine, image: str, container: str, untouched_before: int) -> Iterator[Reader]:
    """The container must stay paused until the block has ended. By then the reader's processes are gone."""
    mark = secrets.token_hex(16)
    # What a commit leaves out, so that a fork is the same whichever way it was made.
    dropped = ["atime", "ctime", "mtime", "SCHILY.xattr.system.*", "SCHILY.xattr.security.selinux"]
    dropped += [] if engine.is_podman else ["SCHILY.xattr.user.*"]
    arguments = [mark, str(untouched_before), ",".join(f"delete={keyword}" for keyword in dropped)]
    text = f"export LC_ALL=C PATH={PATH}\n{script('docker/reader.bash')}"
    name = engine.create(
        image,
        ["bash", "--norc", "-c", text, "reader", *arguments],
        cap_add=["DAC_OVERRIDE", "SYS_PTRACE"],
        **_joining(engine, container),
    )
    has_ended = False
    try:
        with contextlib.closing(channel_on(engine.start(name))) as channel:
            try:
                yield Reader(channel, mark.encode())
            finally:
                has_ended = _end(channel)
    finally:
        if has_ended:
            engine.later(lambda: engine.remove_container(name))
        else:
            engine.remove_container(name)


def _joining(engine: Engine, container: str) -> dict[str, str]:
    if not engine.is_podman:  # To join its network is quicker than to make an empty one.
        return dict.fromkeys(("pid_mode", "network_mode"), f"container:{container}")
    with engine.api() as api:  # Podman starts nothing that names a paused container.
        return {"pid_mode": f"ns:/proc/{api.inspect_container(container)['State']['Pid']}/ns/pid"}


def _end(channel: Channel) -> bool:
    """Killed, it would leave its children to the sandbox's process 1."""
    channel.send(b"0\n")
    deadline = time.monotonic() + _ENDING_SECONDS
    try:
        while time.monotonic() < deadline:
            channel.receive(1)
    except EOFError:
        return True
    return False


def _whiteouts(paths: Iterable[bytes]) -> Iterator[bytes]:
    for path in paths:
        folder, name = os.path.split(path)
        entry = tarfile.TarInfo(os.path.join(folder, WHITEOUT + name).decode(errors="surrogateescape"))
        yield entry.tobuf(tarfile.GNU_FORMAT, "utf-8")

"""The keeper's life: one thread for each connection, and a last sweep.

The owner sends two things on the control socket: a connection, as a descriptor; or a layer that it has let go, by id.
On a connection it sends requests as JSON, with descriptors where needed, and each gets one reply.
"""

import contextlib
import json
import os
import queue
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

from . import cgroups, layers
from .box import Box
from .place import Place
from .tracing import mounts

_IDLE_SECONDS = 1.5
_RETURN_DESCRIPTORS = ("listen", "open", "pack")


class Keeper:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._connections: dict[socket.socket, threading.Thread] = {}
        self._in_use: dict[str, threading.Event] = {}
        self._released: queue.Queue[str] = queue.Queue()

    def run(self, control: socket.socket, owner_pid: int) -> None:
        threading.Thread(target=self._collect, daemon=True).start()
        events = select.poll()
        events.register(control, select.POLLIN)
        events.register(owner := os.pidfd_open(owner_pid), select.POLLIN)
        leaving, patience = False, None  # The call that started this keeper may be slow to come.
        while owner not in (ready := dict(events.poll(patience))):
            if ready:
                message, fds, _, _ = socket.recv_fds(control, 256, 1, socket.MSG_CMSG_CLOEXEC)
                if fds:
                    self._accept(socket.socket(fileno=fds[0]))
                    patience = _IDLE_SECONDS * 1000
                elif message:
                    self._released.put(message.decode())
                else:
                    break
            elif not self._connections and not self._holds_layers():
                # What was sent before this is still served. What is sent later fails, and starts another keeper.
                control.shutdown(socket.SHUT_RD)
                leaving = True
        while leaving and self._connections and not select.select([owner], [], [], 0.1)[0]:
            pass
        for connection, thread in list(self._connections.items()):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            thread.join(15)
        self._released.join()
        if not leaving:
            select.select([owner], [], [], 2)  # A dying process closes its sockets before it drops its lock.
            layers.sweep(self._place.scratch)

    def _holds_layers(self) -> bool:
        return os.path.isdir(self._place.owner) and bool(os.listdir(self._place.owner))

    def _collect(self) -> None:
        with contextlib.suppress(OSError):
            layers.forget_keepers(self._place.owner)
            layers.sweep(self._place.scratch)
        while True:
            layer = self._released.get()
            if closed := self._in_use.get(layer):
                closed.wait(20)
            with contextlib.suppress(OSError):
                layers.collect(self._place.scratch, layer)
            self._released.task_done()

    def _accept(self, connection: socket.socket) -> None:
        connection.set_inheritable(False)
        self._connections[connection] = threading.Thread(target=self._serve, args=(connection,), daemon=True)
        self._connections[connection].start()

    def _serve(self, connection: socket.socket) -> None:
        box, layer = None, ""
        try:
            while True:
                message, fds, _, _ = socket.recv_fds(connection, 1 << 16, 3)
                if not message:
                    break
                for descriptor in fds:
                    os.set_inheritable(descriptor, False)
                name, arguments = json.loads(message)
                if name == "mount":
                    layer = arguments.pop("layer")
                    box, self._in_use[layer] = Box(self._place, layer), threading.Event()
                _answer(connection, name, getattr(box or self, name), arguments, fds)
        except OSError:
            pass  # The owner has gone, or no longer listens.
        finally:
            try:
                if box:
                    box.close()
            finally:
                if box:
                    self._in_use.pop(layer).set()
                del self._connections[connection]
                connection.close()

    # The requests that need no sandbox:

    def unenforced(self) -> list[str]:
        return [limit for controller, limit in cgroups.LIMITS.items() if controller not in self._place.cgroup_parents]

    def begin(self, key: str) -> None:
        """Start a cached layer. The owner holds the key's lock, so whatever lies there is a dead process's."""
        for leftover in ("partial", "partial.next"):
            layers.delete(f"c/{key}.{leftover}")

    def unpack(self, key: str, whiteouts: bool, fds: list[int]) -> None:
        """Add a tar archive to it. With `whiteouts`, files that mark deletions are read as OCI defines them."""
        folder = f"c/{key}.partial.next"
        self._place.make_folder(folder)
        layers.extract(self._place.enter, fds[0], folder)
        if whiteouts:
            layers.convert_whiteouts(folder)
        layers.stack(folder, f"c/{key}.partial")

    def copy(self, key: str, sources: list[str]) -> None:
        layers.merge(sources, f"c/{key}.partial")

    def finish(self, key: str) -> None:
        os.rename(f"c/{key}.partial", f"c/{key}")

    def merge(self, sources: list[str], layer: str) -> None:
        layers.merge(sources, f"l/{layer}/fs")

    def size(self, path: str) -> int:
        return layers.size(path)

    def can_trace(self) -> bool:
        return mounts.is_possible()

    def unchanged(self, lower: list[str], fds: list[int]) -> int:
        return mounts.unchanged(lower, fds[0])

    def delete(self, path: str) -> None:
        layers.delete(path)

    def sweep(self) -> list[str]:
        return layers.sweep(self._place.scratch)

    def flush(self) -> None:
        """Wait until the layers that were let go are deleted."""
        self._released.join()


def _answer(
    connection: socket.socket, name: str, method: Callable[..., Any], arguments: dict[str, Any], fds: list[int]
) -> None:
    returned = []
    try:
        result = method(**arguments, **({"fds": fds} if fds else {}))
        returned = [result] if name in _RETURN_DESCRIPTORS else []
        reply = {"result": result}
    except OSError as error:
        reply = {"error": error.strerror or str(error), "errno": error.errno, "where": error.filename}
    except Exception as error:
        reply = {"error": str(error)}
    finally:
        for descriptor in fds:
            os.close(descriptor)
    try:
        socket.send_fds(connection, [json.dumps(reply).encode()], returned)
    finally:
        for descriptor in returned:
            os.close(descriptor)
    if name == "launch":
        method.__self__.detach()  # type: ignore[attr-defined]


def main() -> None:
    settings = json.loads(sys.argv[1])
    control = socket.socket(fileno=settings["control"])
    control.set_inheritable(False)
    os.umask(0o022)
    # What `nohup` or `&` made the owner ignore would pass on to every command. Popen resets Python's own two.
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    # A job scheduler's polite signal goes to every process. The owner's end is what we wait for.
    for polite in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(polite, lambda *_: None)
    keeper = Keeper(Place(settings))
    control.send(b"ready")
    keeper.run(control, settings["owner_pid"])

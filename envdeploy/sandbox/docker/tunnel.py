"""Many connections over one stream. This file runs on the host, and is also sent to the relay container as its
program, so it uses the standard library alone."""

import contextlib
import itertools
import os
import queue
import socket
import struct
import sys
import threading
from collections.abc import Callable

OPEN, DATA, FINISH, TAKEN, ABORT, RESET = range(6)
HANDOVER = "/handover"
_HEADER = struct.Struct("!BII")
_CHUNK = 1 << 18
_WINDOW = 8  # Chunks in flight for each connection, so that one slow reader holds up no other.
_MAX_CONNECTIONS = 200


class _Tunnelled:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.window = threading.Semaphore(_WINDOW)
        self.inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()


class Tunnel:
    def __init__(self, read: Callable[[int], bytes], write: Callable[[bytes], object]) -> None:
        self._read, self._write = read, write
        self._writing = threading.Lock()
        self.streams: dict[int, _Tunnelled] = {}

    def send(self, kind: int, number: int = 0, data: bytes = b"") -> None:
        with self._writing, contextlib.suppress(OSError):
            self._write(_HEADER.pack(kind, number, len(data)) + data)

    def add(self, number: int, connection: socket.socket, *, announce: bool = False) -> None:
        stream = self.streams[number] = _Tunnelled(connection)
        if announce:
            self.send(OPEN, number)
        threading.Thread(target=self._carry, args=(number, stream), daemon=True).start()

    def run(self, on_open: Callable[[int], None], on_reset: Callable[[], None]) -> None:
        """Deliver what the other side sends, until it has gone."""
        with contextlib.suppress(OSError, struct.error):
            while True:
                kind, number, size = _HEADER.unpack(self._read(_HEADER.size))
                data, stream = self._read(size), self.streams.get(number)
                if kind == OPEN:
                    on_open(number)
                elif kind == RESET:
                    on_reset()
                elif stream and kind == TAKEN:
                    stream.window.release()
                elif stream and kind == ABORT:
                    self._abort(stream)
                elif stream:
                    stream.inbox.put(data)
        self.abort_all()

    def abort_all(self) -> None:
        for stream in list(self.streams.values()):
            self._abort(stream)

    def _abort(self, stream: _Tunnelled) -> None:
        with contextlib.suppress(OSError):
            stream.connection.shutdown(socket.SHUT_RDWR)
        stream.inbox.put(b"")
        stream.window.release(1 << 10)

    def _carry(self, number: int, stream: _Tunnelled) -> None:
        delivering = threading.Thread(target=self._deliver, args=(number, stream), daemon=True)
        delivering.start()
        with contextlib.suppress(OSError):
            while data := stream.connection.recv(_CHUNK):
                stream.window.acquire()
                self.send(DATA, number, data)
        self.send(FINISH, number)
        delivering.join()
        del self.streams[number]
        stream.connection.close()

    def _deliver(self, number: int, stream: _Tunnelled) -> None:
        try:
            while data := stream.inbox.get():
                stream.connection.sendall(data)
                self.send(TAKEN, number)
            stream.connection.shutdown(socket.SHUT_WR)
        except OSError:
            self.send(ABORT, number)
            self._abort(stream)


def relay(port: int) -> None:
    """The container's side: give the host the socket that listens on `port`, or else carry its connections."""
    listener = socket.create_server(("127.0.0.1", port), backlog=512)
    output = sys.stdout.buffer
    tunnel = Tunnel(sys.stdin.buffer.read, lambda data: (output.write(data), output.flush()))
    # Docker gives these very files to every container that joins our network, and an agent may write to them.
    shared = {}
    for path in ("/etc/hosts", "/etc/hostname", "/etc/resolv.conf"):
        with open(path, "rb") as file:
            shared[path] = file.read()

    def reset() -> None:
        tunnel.abort_all()
        for path, content in shared.items():
            os.chown(path, 0, 0)
            os.chmod(path, 0o644)
            with open(path, "wb") as file:
                file.write(content)
        tunnel.send(RESET)

    def accept() -> None:
        for number in itertools.count(1):
            connection, _ = listener.accept()
            if len(tunnel.streams) < _MAX_CONNECTIONS:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                tunnel.add(number, connection, announce=True)
            else:
                connection.close()

    try:
        with socket.socket(socket.AF_UNIX) as host:
            host.connect(HANDOVER)
            socket.send_fds(host, [b"+"], [listener.fileno()])
    except OSError:
        threading.Thread(target=accept, daemon=True).start()
    tunnel.send(RESET)
    tunnel.run(lambda _: None, reset)
    os._exit(0)


if __name__ == "__main__":
    relay(int(sys.argv[1]))

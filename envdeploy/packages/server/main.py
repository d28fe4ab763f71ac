"""The cache process: takes leases on its socket, and ends soon after the last process that used it."""

import asyncio
import contextlib
import json
import logging
import os
import resource
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from envdeploy import upstreams
from envdeploy.packages import host
from envdeploy.packages.fetch.downloads import Downloads
from envdeploy.packages.fetch.store import Store
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.server.gateway import HttpFront, Registries, readable

_LINGER_SECONDS = 3


class Server:
    def __init__(self, home: Path, unpacked: Path) -> None:
        self._downloads = Downloads(Store(home), host.size_cap(), upstreams.offline())
        self._registries = Registries(self._downloads, unpacked)
        self._gateways: dict[str, HttpFront] = {}
        self._clients: set[asyncio.Task[None]] = set()
        self._last_seen = time.monotonic()

    async def run(self, listener: socket.socket, socket_path: Path) -> None:
        # Name lookups share these threads, and can be slow.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(64))
        own = _identity(socket_path)
        self._downloads.store.sweep()
        listener.setblocking(False)
        accepting = asyncio.create_task(self._accept(listener))
        while self._clients or time.monotonic() < self._last_seen + _LINGER_SECONDS:
            await asyncio.sleep(0.5)
            if not self._gateways and (own is None or _identity(socket_path) != own):
                break  # The scratch folder was deleted, and nobody can find this process any more.
        # A caller that connects just now sees the connection end unused, and starts another cache.
        if own and _identity(socket_path) == own:
            socket_path.unlink()
        accepting.cancel()
        self._registries.bytecode.close()

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:
                await asyncio.sleep(0.1)
                continue
            task = asyncio.create_task(self._greet(connection))
            self._clients.add(task)
            task.add_done_callback(self._clients.discard)

    async def _greet(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError, EOFError):
            hello = json.loads(await _exactly(connection, int.from_bytes(await _exactly(connection, 4))))
            if hello["role"] == "lease":
                await self._lease(connection, hello)
            elif hello["role"] == "stream":
                await self._stream(connection, hello["token"])
            elif hello["role"] == "lifeline":
                await readable(connection)
            else:
                outbound = self._downloads.outbound
                counts = {"pid": os.getpid(), "requests": outbound.requests, "bytes": outbound.received}
                connection.send(json.dumps(counts).encode())
                return
        self._last_seen = time.monotonic()

    async def _lease(self, control: socket.socket, hello: dict[str, Any]) -> None:
        unsent = bytearray()
        loop = asyncio.get_running_loop()

        def send(message: bytes = b"") -> None:
            unsent.extend(message)
            try:
                del unsent[: control.send(unsent)]
            except BlockingIOError:
                pass
            except OSError:
                unsent.clear()
            if unsent:
                loop.call_later(0.05, send)

        lease = LeaseState(hello, self._downloads.cap, send)
        gateway = self._gateways[hello["token"]] = HttpFront(lease, self._registries)
        try:
            while True:
                await readable(control)
                message, descriptors, _, _ = socket.recv_fds(control, 1, 1)
                if not message:
                    return
                if message == b"R":
                    lease.reported()
                elif message == b"S":
                    await self._downloads.settle(lease)
                    send(b'["settled", ""]\n')
                elif descriptors:
                    gateway.listen(socket.socket(fileno=descriptors[0]))
                else:
                    return  # Out of descriptors. The lease will offer its listener again.
        finally:
            if self._gateways.get(hello["token"]) is gateway:
                del self._gateways[hello["token"]]
            gateway.close()

    async def _stream(self, connection: socket.socket, token: str) -> None:
        # After a restart, a stream can come before its lease has been renewed.
        for _ in range(200):
            if token in self._gateways:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 19)  # macOS starts with 8 kB.
                self._gateways[token].adopt(connection.dup())
                return
            await asyncio.sleep(0.01)


async def _exactly(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := await asyncio.get_running_loop().sock_recv(connection, size - len(data))):
            raise EOFError
        data += more
    return data


def _identity(path: Path) -> tuple[int, float] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime


def main() -> None:
    home, socket_path, descriptor = sys.argv[1:]
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("asyncio").setLevel(logging.ERROR)  # It warns of each write to a client that has gone.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    for limit in (most, 10240):  # macOS calls it unlimited, and refuses that.
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, most))
            break
    unpacked = Path(socket_path).with_suffix(".git")
    shutil.rmtree(unpacked, ignore_errors=True)  # A killed cache's.
    server = Server(Path(home), unpacked / str(os.getpid()))
    asyncio.new_event_loop().run_until_complete(server.run(socket.socket(fileno=int(descriptor)), Path(socket_path)))
    Store(Path(home)).sweep()
    shutil.rmtree(unpacked / str(os.getpid()), ignore_errors=True)
    with contextlib.suppress(OSError):
        unpacked.rmdir()
    # Everything stored is whole, and a thread stuck in a name lookup must not keep the process.
    os._exit(0)

"""What a sandbox talks to: plain HTTP, with mirror paths, proxy requests and CONNECT."""

import asyncio
import contextlib
import logging
import re
import socket
from urllib.parse import unquote

from aiohttp import web
from yarl import URL

from envdeploy.errors import EnvDeployError
from envdeploy.packages.fetch.downloads import Download, Downloads, Resource
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied, Outage, Refusal
from envdeploy.packages.registries import latest
from envdeploy.packages.registries.apt import Apt
from envdeploy.packages.registries.conda import Conda
from envdeploy.packages.registries.hub import Hub
from envdeploy.packages.registries.pypi import PyPI
from envdeploy.packages.server import sending, tunnel
from envdeploy.packages.settings import ADDRESS

_CONNECTIONS = 192
_IDLE_SECONDS = 120
_log = logging.getLogger(__name__)
# aiohttp logs a traceback for each malformed request, with which an agent could fill the disk.
_silent = logging.Logger("silent", logging.CRITICAL)


class Registries:
    """The registries, which all leases share."""

    def __init__(self, downloads: Downloads) -> None:
        self.downloads = downloads
        self.apt, self.conda, self.hub, self.pypi = Apt(downloads), Conda(downloads), Hub(downloads), PyPI(downloads)


class HttpFront:
    """One lease's connections."""

    def __init__(self, lease: LeaseState, registries: Registries) -> None:
        self._lease = lease
        self._registries = registries
        self._downloads = registries.downloads
        self._tasks: set[asyncio.Task[None]] = set()
        self._accepting: asyncio.Task[None] | None = None
        self._server = web.Server(
            self._handle,
            handler_cancellation=True,
            access_log=None,
            logger=_silent,
            keepalive_timeout=_IDLE_SECONDS,
            auto_decompress=False,
        )

    def listen(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        if self._accepting:  # The sandbox has restarted, in a new network.
            self._accepting.cancel()
        self._accepting = asyncio.create_task(self._accept(listener))
        self._own(self._accepting, listener)

    def adopt(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        if len(self._tasks) + len(self._server.connections) < _CONNECTIONS:
            self._own(asyncio.create_task(self._converse(connection)), connection)
            return
        with connection, contextlib.suppress(OSError):
            connection.send(_raw(Refusal(429, "This sandbox has too many connections to the package cache.")))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for handler in self._server.connections:
            if handler.transport:
                handler.transport.abort()
        self._downloads.leave(self._lease)

    def _own(self, task: asyncio.Task[None], held: socket.socket) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: held.close())

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            await readable(listener)
            try:
                self.adopt(listener.accept()[0])
            except (BlockingIOError, ConnectionError):
                continue
            except OSError:
                await asyncio.sleep(0.1)
            await self._lease.requests.wait()

    async def _converse(self, connection: socket.socket) -> None:
        with contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(_IDLE_SECONDS):
                await readable(connection)
            # No other method that we serve starts with this letter.
            if connection.recv(1, socket.MSG_PEEK) == b"C":
                await self._connect(await asyncio.open_connection(sock=_moved(connection)))
            else:
                await asyncio.get_running_loop().connect_accepted_socket(self._server, _moved(connection))

    async def _connect(self, near: tunnel.Streams) -> None:
        reader, writer = near
        try:
            async with asyncio.timeout(_IDLE_SECONDS):
                request = re.match(rb"CONNECT (\S+) HTTP/1\.[01]\r\n", await reader.readuntil(b"\r\n\r\n"))
            host, port = tunnel.split_authority(request[1].decode("latin-1") if request else "")
            try:
                may_be_local = tunnel.check(self._lease, host, port or 443, self._downloads.offline)
                with self._lease.busy():
                    async with self._lease.lookups:
                        far = await tunnel.connect(host, port or 443, may_be_local)
                    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    await tunnel.splice(near, far)
            except Refusal as refusal:
                self._lease.refused(refusal)
                writer.write(_raw(refusal))
            writer.close()
            await writer.wait_closed()
        except BaseException:
            writer.transport.abort()
            raise

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        with self._lease.busy():
            await asyncio.sleep(0)  # Pipelined requests for what is in memory would never yield.
            await self._lease.requests.wait()
            try:
                answer = await self._route(request)
                if not isinstance(answer, Resource):
                    return answer
                found = await self._downloads.follow(self._lease, answer)
                if isinstance(found, Download):
                    return await sending.send_growing(request, self._lease, found, answer.headers)
                with found:
                    return await sending.send(request, self._lease, found, answer.headers)
            except Refusal as error:
                refusal = error
            except EnvDeployError as error:
                refusal = Outage(str(error))
            except (ConnectionError, ValueError):
                refusal = Refusal(400, "The package cache cannot read this request.")
            except Exception:
                _log.exception("Answering %.200r", request.raw_path)
                refusal = Refusal(500, "The package cache cannot answer this request.")
            self._lease.refused(refusal)
            headers = refusal.headers | {"X-Error-Message": _line(refusal)}
            return web.Response(status=refusal.status, reason=_line(refusal), text=f"{refusal}\n", headers=headers)

    async def _route(self, request: web.BaseRequest) -> Resource | web.StreamResponse:
        lease, registries, reading = self._lease, self._registries, request.method in ("GET", "HEAD")
        if not request.raw_path.startswith("/"):
            url = URL(request.raw_path, encoded=True)
            if (url.host, url.port) != ADDRESS:
                if reading and url.scheme == "http" and (resource := await registries.apt.answer(lease, url)):
                    return resource
                host, _ = tunnel.split_authority(url.raw_authority.rpartition("@")[2] if url.scheme == "http" else "")
                may_be_local = tunnel.check(lease, host, url.port or 80, self._downloads.offline)
                async with lease.lookups:
                    return await tunnel.forward(request, url, may_be_local)
        if not reading:
            raise Denied("The package cache can only be read.")
        registry, _, path = request.rel_url.raw_path.removeprefix("/").partition("/")
        if registry == "pypi":
            return await registries.pypi.answer(lease, unquote(path), request.headers.get("Accept", ""))
        if registry == "conda":
            return await registries.conda.answer(lease, unquote(path))
        if registry == "hf":
            if lease.latest_on and unquote(path).lower().endswith(latest.PACKAGE_ENDINGS):
                raise Denied("This task has only current releases, so packages come only from their own registries.")
            return await registries.hub.answer(lease, request.method, path, request.rel_url.query)
        raise Refusal(404, "This is the package cache. It serves /pypi/simple/, /conda/ and /hf/, and is apt's proxy.")


async def readable(connection: socket.socket) -> None:
    """Wait until there is something to read or accept."""
    loop, descriptor = asyncio.get_running_loop(), connection.fileno()
    ready = asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)


def _moved(connection: socket.socket) -> socket.socket:
    """The same connection, under a new owner."""
    return socket.socket(fileno=connection.detach())


def _line(refusal: Refusal) -> str:
    """The message as a status line's reason, which is all that most clients show."""
    return re.sub(r"[^ -~]", "?", str(refusal))[:300]


def _raw(refusal: Refusal) -> bytes:
    line = _line(refusal)
    head = f"HTTP/1.1 {refusal.status} {line}\r\nContent-Length: {len(line) + 1}\r\nConnection: close\r\n"
    return f"{head}Content-Type: text/plain\r\n\r\n{line}\n".encode()

"""What a sandbox talks to: HTTP with mirror paths, proxy requests, and CONNECT, whose TLS mostly ends here."""

import asyncio
import contextlib
import logging
import re
import socket
import ssl
from pathlib import Path
from urllib.parse import unquote

from aiohttp import web
from yarl import URL

from envdeploy.errors import EnvDeployError
from envdeploy.packages import authority
from envdeploy.packages.fetch.downloads import Download, Downloads, Resource
from envdeploy.packages.hosts import access
from envdeploy.packages.hosts.routes import Hosts, forward
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied, Miss, Outage, Refusal
from envdeploy.packages.registries import defaults, latest
from envdeploy.packages.registries.apt import Apt
from envdeploy.packages.registries.conda import Conda
from envdeploy.packages.registries.cran import Cran
from envdeploy.packages.registries.hub import Hub
from envdeploy.packages.registries.npm import Npm
from envdeploy.packages.registries.pypi import PyPI
from envdeploy.packages.server import sending, tunnel
from envdeploy.packages.server.bytecode import Bytecode
from envdeploy.packages.settings import ADDRESS, CA_BUNDLE

_CONNECTIONS = 192
_IDLE_SECONDS = 120
_LONGEST_HEAD = 1 << 16
_ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"
_log = logging.getLogger(__name__)
# aiohttp logs a traceback for each malformed request, with which an agent could fill the disk.
_silent = logging.Logger("silent", logging.CRITICAL)


class Registries:
    """The registries and the allowed hosts, which all leases share. `unpacked` is a folder for git repositories."""

    def __init__(self, downloads: Downloads, unpacked: Path) -> None:
        self.hosts = Hosts(downloads, unpacked)
        self.downloads = downloads
        self.apt, self.conda, self.hub, self.pypi = Apt(downloads), Conda(downloads), Hub(downloads), PyPI(downloads)
        self.cran, self.npm = Cran(downloads), Npm(downloads)
        self.bytecode = Bytecode(downloads)


class HttpFront:
    """One lease's connections."""

    def __init__(self, lease: LeaseState, registries: Registries) -> None:
        self._lease = lease
        self._registries = registries
        self._downloads = registries.downloads
        self._tasks: set[asyncio.Task[None]] = set()
        self._origins: dict[int, str] = {}  # By descriptor, where each connection's CONNECT meant to go.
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
        loop = asyncio.get_running_loop()
        with contextlib.suppress(OSError, EOFError, ValueError):
            self._origins[connection.fileno()] = ""
            # No other method that we serve starts with this letter.
            if await _first_byte(connection) != b"C":
                await loop.connect_accepted_socket(self._server, _moved(connection))
                return
            request = re.match(rb"CONNECT (\S+) HTTP/1\.[01]\r\n", await _head(connection))
            host, port = access.split_authority(request[1].decode("latin-1") if request else "")
            try:
                if access.is_tunnelled(self._lease, host, port or 443):
                    await self._tunnel(connection, host, port or 443)
                else:
                    await self._stand_in_for(connection, host, port or 443)
            except Refusal as refusal:
                self._lease.refused(refusal)
                await loop.sock_sendall(connection, _raw(refusal))
                with contextlib.suppress(BlockingIOError):  # What lay unread would reset the connection.
                    connection.recv(_LONGEST_HEAD)

    async def _tunnel(self, connection: socket.socket, host: str, port: int) -> None:
        self._require_network(host)
        with self._lease.busy():
            async with self._lease.lookups:
                far = await tunnel.connect(host, port)
            with contextlib.closing(far[1]):
                _, writer = near = await asyncio.open_connection(sock=_moved(connection))
                try:
                    writer.write(_ESTABLISHED)
                    await tunnel.splice(near, far)
                    writer.close()
                    await writer.wait_closed()
                except BaseException:
                    writer.transport.abort()
                    raise

    async def _stand_in_for(self, connection: socket.socket, host: str, port: int) -> None:
        """Take the host's place, so that each request can be judged and its answer kept."""
        if not (port in (80, 443) and defaults.registry_at(host)):
            access.check(self._lease, host, port)
        loop = asyncio.get_running_loop()
        await loop.sock_sendall(connection, _ESTABLISHED)
        is_secure = (first := await _first_byte(connection)) == b"\x16"
        if not is_secure and first not in b"DGHOP":  # The first letters of HTTP's methods.
            self._lease.notify(f"{host}:{port} can be reached only over HTTP and HTTPS.")
            return
        self._origins[connection.fileno()] = str(
            URL.build(scheme="https" if is_secure else "http", host=host, port=port)
        )
        context = authority.server_context(self._lease.authority, host) if is_secure else None
        try:
            await loop.connect_accepted_socket(self._server, _moved(connection), ssl=context)
        except ssl.SSLError:
            self._lease.notify(f"The package cache answers for {host}. Clients must trust {CA_BUNDLE}.")

    def _require_network(self, host: str) -> None:
        if self._downloads.offline:
            raise Miss(f"anything from {host}")

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        with self._lease.busy():
            await asyncio.sleep(0)  # Pipelined requests for what is in memory would never yield.
            await self._lease.requests.wait()
            try:
                answer = await self._route(request)
                if not isinstance(answer, Resource):
                    return answer
                # A client may take the whole of a growing file for the range that it asked for.
                is_part = answer.keeps_to_ranges and "Range" in request.headers
                found = await (self._downloads.get if is_part else self._downloads.follow)(self._lease, answer)
                if isinstance(found, Download):
                    answer.admit(self._lease, found.headers)
                    return await sending.send_growing(request, self._lease, found, answer.headers)
                with found:
                    answer.admit(self._lease, found.headers)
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
        origin = self._origins[request.transport.get_extra_info("socket").fileno()] if request.transport else ""
        if origin or not request.raw_path.startswith("/"):
            url = URL(origin + request.rel_url.raw_path_qs if origin else request.raw_path, encoded=True)
            if (url.host, url.port) != ADDRESS:
                return await self._elsewhere(request, url)
        if not reading:
            raise Denied("The package cache can only be read.")
        registry, _, path = request.rel_url.raw_path.removeprefix("/").partition("/")
        if registry == "pypi":
            return await registries.pypi.answer(lease, unquote(path), request.headers.get("Accept", ""))
        if registry == "bytecode":
            return registries.bytecode.answer(lease, unquote(path))
        if registry == "conda":
            return await registries.conda.answer(lease, unquote(path))
        if registry == "hf":
            if lease.latest_on and unquote(path).lower().endswith(latest.PACKAGE_ENDINGS):
                raise Denied("This task has only current releases, so packages come only from their own registries.")
            return await registries.hub.answer(lease, request.method, path, request.rel_url.query)
        raise Refusal(404, "This is the package cache. It serves /pypi/simple/, /conda/ and /hf/, and is apt's proxy.")

    async def _elsewhere(self, request: web.BaseRequest, url: URL) -> Resource | web.StreamResponse:
        """To a request for another address than the cache's own."""
        lease, registries, reading = self._lease, self._registries, request.method in ("GET", "HEAD")
        if reading and url.scheme == "http" and (resource := await registries.apt.answer(lease, url)):
            return resource
        host, port = access.server_of(url)
        if access.is_tunnelled(lease, host, port):
            self._require_network(host)
            return await forward(request, lease, url, request.content if request.body_exists else None)
        answer: Resource | web.Response | None = None
        if reading and port in (80, 443):
            match defaults.registry_at(host):
                case "pypi":
                    answer = await registries.pypi.answer_as_public(lease, url, request.headers.get("Accept", ""))
                case "npm":
                    answer = await registries.npm.answer(lease, unquote(url.raw_path).lstrip("/"))
                case "cran":
                    answer = await registries.cran.answer(lease, re.sub("/+", "/", unquote(url.raw_path)))
        return await registries.hosts.answer(request, lease, url) if answer is None else answer


async def _first_byte(connection: socket.socket) -> bytes:
    async with asyncio.timeout(_IDLE_SECONDS):
        await readable(connection)
    return connection.recv(1, socket.MSG_PEEK)


async def _head(connection: socket.socket) -> bytes:
    """A request's head, and not a byte of what follows it."""
    head = b""
    async with asyncio.timeout(_IDLE_SECONDS):
        while not head.endswith(b"\r\n\r\n"):
            await readable(connection)
            waiting = connection.recv(_LONGEST_HEAD, socket.MSG_PEEK)
            if not waiting or len(head) > _LONGEST_HEAD:
                raise EOFError
            end = (head + waiting).find(b"\r\n\r\n")
            head += connection.recv(len(waiting) if end < 0 else end + 4 - len(head))
    return head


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

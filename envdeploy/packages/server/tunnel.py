"""Connections to the hosts that a task allows. They are passed on as they are, and not cached."""

import asyncio
import contextlib
import ipaddress
import re
import socket
from collections.abc import Iterator, Mapping
from typing import Any

import aiohttp
from aiohttp import web
from yarl import URL

from envdeploy import upstreams
from envdeploy.packages.fetch.outbound import basic, is_local, proxy_for
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied, Miss, Refusal

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_CONNECT_SECONDS = 20
_HOP_HEADER = re.compile(r"(?i)connection|expect|host|keep-alive|max-forwards|proxy-.*|te|transfer-encoding|upgrade")


def split_authority(authority: str) -> tuple[str, int | None]:
    """The host, in lower case and without brackets, and the port. The host is empty if this is no authority."""
    match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9*_.-]{1,253}))(?::(\d{1,5}))?", authority.lower(), re.ASCII)
    if not match or int(match[3] or 0) > 65535:
        return "", None
    return (match[1] or match[2]).rstrip("."), int(match[3]) if match[3] else None


def check(lease: LeaseState, host: str, port: int, offline: bool) -> bool:
    """Refuse unless the task allows this. Returns whether it names a local address in so many words."""
    for pattern, allowed_port in _allowed(lease):
        named = host == pattern or (pattern.startswith("*.") and host.endswith(pattern[1:]))
        if host and "*" not in host and named and port in ((allowed_port,) if allowed_port else (80, 443)):
            if offline:
                raise Miss(f"anything from {host}")
            return host == "localhost" or _is_address(host)
    others = f", and {', '.join(lease.allow_hosts)} can be reached" if lease.allow_hosts else ""
    raise Denied(
        f"{host or 'That host'}:{port} cannot be reached from this sandbox. "
        f"apt, pip, uv, conda and Hugging Face downloads work with their preset sources{others}."
    )


async def connect(host: str, port: int, may_be_local: bool) -> Streams:
    """Streams to the host, through the node's proxy if it has one."""
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    proxy = proxy_for(f"https://{authority}")
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            addresses = await _resolve(host, port, may_be_local, required=not proxy)
            if proxy:
                return await _through(proxy, authority)
            # By address, so that a second lookup cannot give another answer.
            for address in addresses[:-1]:
                with contextlib.suppress(OSError):
                    return await asyncio.wait_for(asyncio.open_connection(address, port), 3)
            return await asyncio.open_connection(addresses[-1], port)
    except (OSError, EOFError, UnicodeError, asyncio.LimitOverrunError) as error:
        raise Refusal(502, f"{authority} does not answer ({type(error).__name__}).") from error


async def forward(request: web.BaseRequest, url: URL, may_be_local: bool) -> web.StreamResponse:
    """Pass on one plain HTTP request. Unlike a tunnel, this leaves no way to slip in a second one for another host."""
    if request.method == "TRACE":
        raise Denied("TRACE is not passed on.")
    proxy = proxy_for(str(url))

    def checked_socket(info: Any) -> socket.socket:
        if not proxy and not may_be_local and is_local(info[4][0]):
            raise PermissionError
        return socket.socket(*info[:3])

    answer = web.StreamResponse()
    try:
        await _resolve(url.raw_host or "", url.port or 80, may_be_local, required=not proxy)
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(socket_factory=checked_socket),
                timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
                auto_decompress=False,
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            ) as session,
            session.request(
                request.method,
                url.with_user(None),
                headers=_end_to_end(request.headers),
                data=request.content if request.body_exists else None,
                proxy=proxy,
                allow_redirects=False,
            ) as response,
        ):
            answer.set_status(response.status, response.reason)
            answer.headers.extend(_end_to_end(response.headers))
            await answer.prepare(request)
            async for chunk in response.content.iter_any():
                await answer.write(chunk)
    except (OSError, ValueError, aiohttp.ClientError) as error:
        if not answer.prepared:
            raise Refusal(502, f"{url.host} does not answer ({type(error).__name__}).") from error
        if request.transport:
            request.transport.abort()
    return answer


def _end_to_end(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if not _HOP_HEADER.fullmatch(name)]


async def splice(near: Streams, far: Streams) -> None:
    """Pass bytes both ways until the far side is done."""
    sending = asyncio.create_task(_pump(near[0], far[1]))
    try:
        await _pump(far[0], near[1])
    finally:
        sending.cancel()
        far[1].transport.abort()


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
        if writer.can_write_eof():
            writer.write_eof()
    except OSError:
        writer.transport.abort()


def _allowed(lease: LeaseState) -> Iterator[tuple[str, int | None]]:
    yield from map(split_authority, lease.allow_hosts)
    for source in lease.apt_sources:
        # The cache cannot see into these, and the image does not work without them.
        if match := re.match(r"https://(?:[^/]*@)?([^/]+)", source.uri):
            host, port = split_authority(match[1])
            yield host, port or 443


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


async def _resolve(host: str, port: int, may_be_local: bool, required: bool) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except socket.gaierror:
        if required:
            raise
        return []  # Behind a proxy, only the proxy may know outside names.
    addresses = [str(info[4][0]) for info in found]
    if not may_be_local and any(map(is_local, addresses)):
        raise Denied(f"{host} leads to a local address, which a task must name to allow.")
    return addresses


async def _through(proxy: URL, authority: str) -> Streams:
    context = upstreams.ssl_context() if proxy.scheme == "https" else None
    reader, writer = await asyncio.open_connection(proxy.host, proxy.port, ssl=context)
    try:
        head = f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n"
        if proxy.user:
            head += f"Proxy-Authorization: {basic(proxy.user, proxy.password or '')}\r\n"
        writer.write(f"{head}\r\n".encode())
        if not re.match(rb"HTTP/1\.\d 2", await reader.readuntil(b"\r\n\r\n")):
            raise Refusal(502, f"The network's proxy refuses {authority}.")
    except BaseException:
        writer.transport.abort()
        raise
    return reader, writer

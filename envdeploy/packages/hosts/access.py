"""Which hosts a lease may reach, and requests to them. These never carry a credential of this machine."""

import asyncio
import contextlib
import functools
import ipaddress
import re
import socket
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Any

import aiohttp
from yarl import URL

from envdeploy import upstreams
from envdeploy.packages.fetch.outbound import is_local, proxy_for
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied, Refusal

CONNECT_SECONDS = 20
_SILENT_SECONDS = 300
_trust = functools.cache(upstreams.ssl_context)


class NoAnswer(Refusal):
    """A host fails in a way that may pass."""

    def __init__(self, host: str | None, reason: str) -> None:
        super().__init__(502, f"{host} does not answer ({reason}).")


def split_authority(authority: str) -> tuple[str, int | None]:
    """The host, in lower case and without brackets, and the port. The host is empty if this is no authority."""
    match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9*_.-]{1,253}))(?::(\d{1,5}))?", authority.lower(), re.ASCII)
    if not match or int(match[3] or 0) > 65535:
        return "", None
    return (match[1] or match[2]).rstrip("."), int(match[3]) if match[3] else None


def server_of(url: URL) -> tuple[str, int]:
    host, _ = split_authority(url.raw_authority.rpartition("@")[2] if url.scheme in ("http", "https") else "")
    return host, url.port or 80


def is_tunnelled(lease: LeaseState, host: str, port: int) -> bool:
    """Whether the connection is passed on as it is."""
    # An image does not work without its apt sources, for which it may hold a login.
    secure = (re.match(r"https://(?:[^/]*@)?([^/]+)", source.uri) for source in lease.apt_sources)
    archives = [match[1] if split_authority(match[1])[1] else f"{match[1]}:443" for match in secure if match]
    return _is_listed([*lease.tunnel_hosts, *archives], host, port)


def check(lease: LeaseState, host: str, port: int) -> None:
    """Refuse unless the task names this host."""
    if not (_is_listed(lease.allow_hosts, host, port) or is_tunnelled(lease, host, port)):
        named = [*lease.allow_hosts, *lease.tunnel_hosts]
        others = f", and {', '.join(named)} can be reached" if named else ""
        raise Denied(
            f"{host or 'That host'}:{port} cannot be reached from this sandbox. "
            f"apt, pip, uv, conda, npm, R and Hugging Face downloads work with their preset sources{others}."
        )


async def resolve(host: str, port: int, required: bool) -> list[str]:
    """A host's addresses. They may be local only if its name says so."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except socket.gaierror:
        if required:
            raise
        return []  # Behind a proxy, only the proxy may know outside names.
    addresses = [str(info[4][0]) for info in found]
    if not _may_be_local(host) and any(map(is_local, addresses)):
        raise Denied(f"{host} leads to a local address, which a task must name to allow.")
    return addresses


@contextlib.asynccontextmanager
async def request(
    lease: LeaseState, method: str, url: URL, headers: Mapping[str, str] | Sequence[tuple[str, str]], data: Any = None
) -> AsyncIterator[aiohttp.ClientResponse]:
    """One request, whose redirect is not followed and whose body is not unpacked."""
    host, port = server_of(url)
    check(lease, host, port)
    proxy = proxy_for(str(url))

    def checked_socket(info: Any) -> socket.socket:
        if not proxy and not _may_be_local(host) and is_local(info[4][0]):
            raise PermissionError
        return socket.socket(*info[:3])

    try:
        await resolve(host, port, required=not proxy)
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=_trust(), socket_factory=checked_socket),
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=_SILENT_SECONDS),
                auto_decompress=False,
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
                read_bufsize=1 << 18,
            ) as session,
            session.request(
                method, url.with_user(None), headers=headers, data=data, proxy=proxy, allow_redirects=False
            ) as response,
        ):
            yield response
    except (aiohttp.ClientError, TimeoutError, socket.gaierror, UnicodeError, asyncio.IncompleteReadError) as error:
        raise NoAnswer(host, type(error).__name__) from error


def _is_listed(entries: Iterable[str], host: str, port: int) -> bool:
    for pattern, allowed_port in map(split_authority, entries):
        named = host == pattern or (pattern.startswith("*.") and host.endswith(pattern[1:]))
        if host and "*" not in host and named and port in ((allowed_port,) if allowed_port else (80, 443)):
            return True
    return False


def _may_be_local(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return True

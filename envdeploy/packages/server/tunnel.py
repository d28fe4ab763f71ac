"""Connections that are passed on as they are, and not cached."""

import asyncio
import contextlib
import re

from yarl import URL

from envdeploy import upstreams
from envdeploy.packages.fetch.outbound import basic, proxy_for
from envdeploy.packages.hosts import access
from envdeploy.packages.refusals import Refusal

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def connect(host: str, port: int) -> Streams:
    """Streams to the host, through the node's proxy if it has one."""
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    proxy = proxy_for(f"https://{authority}")
    try:
        async with asyncio.timeout(access.CONNECT_SECONDS):
            addresses = await access.resolve(host, port, required=not proxy)
            if proxy:
                return await _through(proxy, authority)
            # By address, so that a second lookup cannot give another answer.
            for address in addresses[:-1]:
                with contextlib.suppress(OSError):
                    return await asyncio.wait_for(asyncio.open_connection(address, port), 3)
            return await asyncio.open_connection(addresses[-1], port)
    except (OSError, EOFError, UnicodeError, asyncio.LimitOverrunError) as error:
        raise access.NoAnswer(authority, type(error).__name__) from error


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

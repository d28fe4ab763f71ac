"""What the files and repositories of allowed hosts share: redirects, retries, and a copy that outlives its original."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping

import aiohttp
from yarl import URL

from envdeploy.packages.fetch.downloads import Download, Downloads
from envdeploy.packages.hosts import access, addresses
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Denied, Refusal

VIA = "Envdeploy-Via"
"""A stored header: the addresses through which the cache was redirected, which each reader must be allowed too."""
_PAUSES = (0.5, 2)


def key(kind: str, *parts: object) -> str:
    """A name for the store. It is hashed, since an address can hold a secret."""
    return f"{kind} {hashlib.sha256(' '.join(map(str, parts)).encode()).hexdigest()}"


def shown(url: URL) -> str:
    return str(url.with_user(None).with_query(None))


def admit_stored(lease: LeaseState, headers: Mapping[str, str]) -> None:
    for address in headers.get(VIA, "").split():
        addresses.admit(lease, URL(address, encoded=True))


def redirect_of(response: aiohttp.ClientResponse) -> URL | None:
    if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
        return None
    location = response.headers["Location"]
    return response.url.join(URL(location, encoded=location.isascii() and " " not in location)).with_user(None)


class Visitor:
    """Asks without credentials, and with nothing of a sandbox's request that is not part of the answer's key."""

    def __init__(self, downloads: Downloads) -> None:
        self.downloads = downloads

    @contextlib.asynccontextmanager
    async def open(
        self, lease: LeaseState, url: URL, headers: Mapping[str, str], method: str = "GET", data: bytes | None = None
    ) -> AsyncIterator[tuple[aiohttp.ClientResponse, str]]:
        """The answer and its value of VIA. A redirect is followed here only if it has a query, which may expire."""
        what, via = shown(url), list[str]()
        sent = {"User-Agent": "envdeploy", "Accept-Encoding": "identity", **headers}
        for _ in range(10):
            self.downloads.outbound.requests += 1
            async with access.request(lease, method, url, sent, data) as response:
                target = redirect_of(response)
                if target is None or not target.raw_query_string:
                    _raise_for_status(response, what)
                    yield response, " ".join(via)
                    return
            addresses.admit(lease, target)
            if target.origin() != url.origin():
                sent.pop("Authorization", None)
            via.append(shown(url := target))
        raise Refusal(502, f"{what} is redirected without end.")

    async def chunks(self, response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        async for chunk in response.content.iter_any():
            self.downloads.outbound.received += len(chunk)
            yield chunk

    async def whole(self, response: aiohttp.ClientResponse, most: int) -> bytes:
        body = bytearray()
        async for chunk in self.chunks(response):
            body += chunk
            if len(body) > most:
                raise Refusal(502, f"The answer of {shown(response.url)} is too large.")
        return bytes(body)

    def persisting(self, attempt: Callable[[Download], Awaitable[None]]) -> Callable[[Download], Awaitable[None]]:
        """A resource's `fill`. No failure is a fault: no request to such a host is known to be good."""

        async def fill(download: Download) -> None:
            try:
                for pause in _PAUSES:
                    with contextlib.suppress(access.NoAnswer):
                        return await attempt(download)
                    await asyncio.sleep(pause)
                return await attempt(download)
            except Refusal as refusal:
                if isinstance(refusal, Denied) or not self.downloads.has(download.resource.key):
                    raise
                raise Refusal(502, str(refusal)) from None  # For this status, the stored copy stands in.

        return fill


def _raise_for_status(response: aiohttp.ClientResponse, what: str) -> None:
    status = response.status
    if status in (408, 425, 429) or status >= 500:
        raise access.NoAnswer(response.url.host, f"HTTP {status}")
    if status in (404, 410):
        raise Absent(what)
    if status >= 400:
        # git and wget send their login only when they are asked for it.
        kept = {name: response.headers[name] for name in ("WWW-Authenticate",) if name in response.headers}
        raise Refusal(status, f"{response.url.host} answers {status} for {what}.", kept)

"""Requests to registries: credentials, redirects, retries, and telling an outage from a bad request."""

import asyncio
import base64
import contextlib
import errno
import functools
import hashlib
import ipaddress
import logging
import netrc
import os
import random
import re
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import aiohttp
from yarl import URL

from envdeploy import upstreams
from envdeploy.packages.refusals import Absent, Outage, Refusal

T = TypeVar("T")
Probes = Sequence[str] | Callable[[], Awaitable[Sequence[str]]]
"""Requests known to be good. The first decides, unless it is forbidden: some servers say that for "not found"."""

_PAUSES = (0.25, 1, 3)
_LONGEST_PAUSE = 30
_PATIENCE = 60
_LARGEST_PAGE = 128 << 20
_FORBIDDEN = (401, 403, 407)
# Clouds' metadata services outside the link-local ranges.
_METADATA = {ipaddress.ip_address(text) for text in ("fd00:ec2::254", "100.100.100.200", "168.63.129.16")}
_log = logging.getLogger(__name__)


class Transient(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, reason: str, pause: float = 0) -> None:
        super().__init__(reason)
        self.pause = pause


class QuotaSpent(Transient):
    """The server says that this host may ask nothing more for `pause` seconds, whatever the request."""


class LocalAddress(OSError):
    """A name led to this node itself, or to its link."""


@dataclass(frozen=True)
class Page:
    url: str
    headers: Mapping[str, str]
    body: bytes


def is_local(host: str) -> bool:
    """Whether an IP address is one that only this node should reach."""
    address = ipaddress.ip_address(host.partition("%")[0])
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_link_local or address.is_unspecified or address in _METADATA


class Outbound:
    """The client for every registry. Nothing from a sandbox's request reaches it but a checked path."""

    def __init__(self) -> None:
        self.requests = 0
        self.received = 0
        self._credentials: dict[str, str] = {}
        self._proxies: dict[URL, URL] = {}
        self._trusted: set[tuple[str, int]] = set()
        self._local: set[tuple[str, int]] = set()
        self._answered: dict[URL, str] = {}  # For each server, the last address that it delivered.
        self._waiting: dict[asyncio.Task[Any] | None, tuple[str, Probes]] = {}
        self._probed: dict[str, tuple[float, asyncio.Task[int]]] = {}

    @functools.cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=upstreams.ssl_context(), limit=0, socket_factory=self._socket),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=120),
            headers={"User-Agent": "envdeploy"},
            read_bufsize=1 << 18,
        )

    async def close(self) -> None:
        if "_session" in vars(self):
            await self._session.close()

    async def register(self, address: str, token: str = "", proxy: str = "") -> str:
        """Take in a registry from the host's settings, with its client's own proxy. Returns it without credentials."""
        url = URL(address)
        if url.scheme not in ("http", "https") or not url.host:
            return address
        plain = upstreams.without_credentials(address)
        login = (url.user or "", url.password or "") if url.user or url.password else _netrc_login(url.host)
        if token:
            self._credentials[plain] = f"Bearer {token}"
        elif login:
            self._credentials[plain] = basic(*login)
        self.route(plain, proxy)
        hop = self._proxies.get(url.origin()) or proxy_for(plain) or url
        if hop.host and hop.port and (hop.host, hop.port) not in self._trusted:
            with contextlib.suppress(OSError):
                found = await asyncio.get_running_loop().getaddrinfo(hop.host, None, type=socket.SOCK_STREAM)
                self._local |= {(str(info[4][0]), port) for info in found for port in (hop.port, 443)}
                self._trusted.add((hop.host, hop.port))
        return plain

    def route(self, address: str, proxy: str) -> None:
        """Reach this address's host through `proxy`, if there is one, in place of the environment's."""
        if proxy:
            self._proxies[URL(address).origin()] = _proxy_url(proxy)

    @contextlib.asynccontextmanager
    async def open(
        self,
        address: str,
        what: str,
        headers: Mapping[str, str] | None = None,
        *,
        method: str = "GET",
        raw: bool = True,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """One attempt. A HEAD stops at a redirect to another host, whose headers describe the file."""
        url = URL(address, encoded=True)
        own_proxy = self._proxies.get(url.origin())
        for _ in range(8):
            if url.scheme not in ("http", "https"):
                raise Refusal(502, f"The registry's link to {what} is not HTTP.")
            sent = {**({"Accept-Encoding": "identity"} if raw else {}), **(headers or {}), **self._authorization(url)}
            proxy = own_proxy or proxy_for(str(url))
            self.requests += 1
            async with self._session.request(
                method, url.with_user(None), headers=sent, proxy=proxy, allow_redirects=False, auto_decompress=not raw
            ) as response:
                if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                    before, url = url, url.join(URL(response.headers["Location"], encoded=True))
                    described = "X-Repo-Commit" in response.headers and "X-Linked-Size" in response.headers
                    if method != "HEAD" or not described or url.origin() == before.origin():
                        continue
                _raise_for_status(response, what)
                yield response
                return
        raise Transient("too many redirects")

    async def read(
        self,
        address: str,
        what: str,
        probes: Probes,
        headers: Mapping[str, str] | None = None,
        method: str = "GET",
        *,
        may_be_absent: bool = False,
    ) -> Page:
        """A small document, with retries. With `may_be_absent`, "not found" is the caller's to judge."""

        async def attempt() -> Page:
            async with self.open(address, what, headers, method=method, raw=method == "HEAD") as response:
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > _LARGEST_PAGE:
                        raise Refusal(502, f"{what} is too large.")
                self.received += getattr(response.content, "total_raw_bytes", len(body))
                return Page(str(response.url), response.headers, bytes(body))

        return await self.persist(attempt, what, probes, may_be_absent=may_be_absent)

    async def persist(
        self, attempt: Callable[[], Awaitable[T]], what: str, probes: Probes, *, may_be_absent: bool = False
    ) -> T:
        """Retry `attempt`. If it keeps failing, it is an outage only when a request known to be good fails too."""
        task = asyncio.current_task()
        self._waiting[task] = what, probes
        try:
            return await self._retry(attempt, what, probes)
        except Absent as absent:
            # Only a working hub sends these headers.
            if not (may_be_absent or absent.headers):
                await self.rule_out_outage(what, probes, "HTTP 404", missing_is_down=True)
            raise
        finally:
            self._waiting.pop(task, None)

    async def rule_out_outage(self, what: str, probes: Probes, reason: str, *, missing_is_down: bool = False) -> None:
        """Raises Outage if a request known to be good fails."""
        if down := await self._down(probes, missing_is_down):
            raise Outage(f"{down} fails, also on a request known to be good. Fetching {what}: {reason}")

    async def rule_out_hanging(self, task: asyncio.Task[Any] | None) -> None:
        """Raises Outage if that task waits for a registry that does not answer a good request either."""
        if task in self._waiting:
            what, probes = self._waiting[task]
            try:
                async with asyncio.timeout(_PATIENCE * 0.75):
                    await self.rule_out_outage(what, probes, "no answer")
            except TimeoutError:
                raise Outage(f"The registry does not answer, also on a request known to be good: {what}") from None

    def note_delivery(self, address: str) -> None:
        self._answered[URL(address, encoded=True).origin()] = address

    async def _retry(self, attempt: Callable[[], Awaitable[T]], what: str, probes: Probes) -> T:
        start = time.monotonic()
        for pause in (*_PAUSES, None):
            try:
                return await attempt()
            except Refusal as refusal:
                if refusal.status not in _FORBIDDEN or type(refusal) is not Refusal:
                    raise
                reason, answer = f"HTTP {refusal.status}", refusal
                break
            except (Transient, aiohttp.ClientError, TimeoutError, ValueError) as error:
                reason = _describe(error)
                # No probe can decide this: the quota may be renewed just before it.
                if isinstance(error, QuotaSpent) and (pause is None or error.pause > _LONGEST_PAUSE):
                    raise Outage(f"Fetching {what}: {reason}") from None
                answer = Refusal(502, f"The registry fails to deliver {what}, though it works otherwise.")
                if pause is None or isinstance(getattr(error, "os_error", None), LocalAddress):
                    break
                # A registry that hangs must be called down while the sandbox's client is still waiting.
                slow = isinstance(error, TimeoutError) and time.monotonic() - start > _PATIENCE
                if slow and await self._down(probes):
                    break
                asked = error.pause if isinstance(error, Transient) else 0
                await asyncio.sleep(max(pause * random.uniform(0.8, 1.2), min(asked, _LONGEST_PAUSE)))
        _log.warning("%s: %s", what, reason)
        await self.rule_out_outage(what, probes, reason)
        raise answer

    async def _down(self, probes: Probes, missing_is_down: bool = False) -> str:
        """The registry's host if it is down."""
        probes = list(await probes() if callable(probes) else probes)
        if missing_is_down and probes:  # A small mirror may lack every one of them.
            probes += filter(None, [self._answered.get(URL(probes[0], encoded=True).origin())])
        for probe in probes:
            when, task = self._probed.get(probe, (0, None))
            if task is None or (task.done() and (missing_is_down or when < time.monotonic() - 1)):
                task = asyncio.create_task(self.status(probe))
                self._probed[probe] = (time.monotonic(), task)
            status = await asyncio.shield(task)
            if status >= 500:
                break
            if status not in _FORBIDDEN and not (missing_is_down and status == 404):
                return ""
        return URL(probes[0]).host or "" if probes else ""

    async def status(self, address: str) -> int:
        """Of one request. A web page in the place of a file counts as a failure."""
        try:
            async with asyncio.timeout(_PATIENCE / 2), self.open(address, "a probe") as response:
                is_page = is_markup(await response.content.readany())
                return 503 if is_page and not address.endswith("/") else response.status
        except Refusal as refusal:
            return refusal.status
        except (Transient, aiohttp.ClientError, TimeoutError, ValueError):
            return 503

    def _authorization(self, url: URL) -> dict[str, str]:
        """Credentials go only to the scheme, host and port that they were set for."""
        own = [base for base in self._credentials if URL(base).origin() == url.origin()]
        if not own:
            return {}
        best = max(own, key=lambda base: (str(url).startswith(base), len(base)))
        return {"Authorization": self._credentials[best]}

    def _socket(self, info: Any) -> socket.socket:
        # Checked on the address itself, after any lookup: a link or redirect leads here only if the registry is here.
        family, kind, protocol, _, address = info
        if is_local(address[0]) and address[:2] not in self._local:
            raise LocalAddress(errno.EACCES, "a link or redirect leads to a local address")
        return socket.socket(family, kind, protocol)


def is_markup(start: bytes) -> bool:
    """Whether an answer begins as a maintenance or login page would, and as no package or index file does."""
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def proxy_for(address: str) -> URL | None:
    proxy = upstreams.proxy_for(address)
    return _proxy_url(proxy) if proxy else None


def _proxy_url(proxy: str) -> URL:
    return URL(proxy if "://" in proxy else f"http://{proxy}")


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def reader_of(address: str, token: str = "") -> str:
    """A name for those who have the same login at this registry, and so may share its answers."""
    url = URL(address)
    login = token or ((url.user, url.password) if url.user or url.password else _netrc_login(url.host or ""))
    return hashlib.sha256(repr(login).encode()).hexdigest()[:16] if login else "public"


def _netrc_login(host: str) -> tuple[str, str] | None:
    with contextlib.suppress(OSError, netrc.NetrcParseError):
        if found := netrc.netrc(os.environ.get("NETRC")).hosts.get(host):
            return found[0], found[2] or ""
    return None


def _raise_for_status(response: aiohttp.ClientResponse, what: str) -> None:
    status = response.status
    if status == 429 and (spent := re.search(r";\s*r=0\s*;\s*t=(\d{1,9})", response.headers.get("RateLimit", ""))):
        raise QuotaSpent(f"{response.url.host} limits this host's requests for {spent[1]} s more.", int(spent[1]) + 1)
    if status in (408, 425, 429) or status >= 500:
        asked = response.headers.get("Retry-After", "")
        raise Transient(f"HTTP {status}", float(asked) if asked.isdecimal() else 0)
    # Hugging Face's clients tell a missing file from a missing or gated repository by these.
    kept = {name: response.headers[name] for name in ("X-Error-Code", "X-Repo-Commit") if name in response.headers}
    if status in (404, 410):
        raise Absent(what, kept)
    if status >= 400:
        raise Refusal(status, f"The registry answers {status} for {what}.", kept)


def _describe(error: Exception) -> str:
    if isinstance(error, aiohttp.InvalidURL | aiohttp.ServerTimeoutError):
        return type(error).__name__
    if isinstance(error, aiohttp.ClientResponseError):  # Its own text holds the address, perhaps with a token.
        return f"HTTP {error.status} {error.message}"
    return upstreams.without_credentials(str(error)) or type(error).__name__

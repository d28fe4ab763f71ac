"""Sorting a request to an allowed host: git's, Git LFS's, a plain file's, one with a login, or an upload."""

import re
from collections.abc import Awaitable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from aiohttp import web
from yarl import URL

from envdeploy.packages.fetch.downloads import Downloads, Resource
from envdeploy.packages.hosts import access, addresses, lfs
from envdeploy.packages.hosts.files import Files
from envdeploy.packages.hosts.git import Git, read_body
from envdeploy.packages.hosts.visits import Visitor
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied, Refusal

T = TypeVar("T")
_FETCH = re.compile(r"GET ([^?]*[^?/])/+info/refs\?service=git-upload-pack|POST ([^?]*[^?/])/+git-upload-pack")
_BATCH = re.compile(r"POST ([^?]+/info/lfs)/objects/batch")
_LARGE_FILE = re.compile(rf"GET ([^?]+/info/lfs)/{lfs.FILE}", re.ASCII)
_CREDENTIAL = re.compile(r"(?i)authorization|cookie|.*(token|api-?key)")
_NOT_PASSED_ON = re.compile(
    r"(?i)connection|expect|host|keep-alive|max-forwards|proxy-.*|te|transfer-encoding|upgrade|x-(http-)?method.*"
)


class Hosts:
    def __init__(self, downloads: Downloads, folder: Path) -> None:
        visitor = Visitor(downloads)
        self._offline = downloads.offline
        self._files, self._git, self._large = Files(visitor), Git(visitor, folder), lfs.LargeFiles(visitor)

    async def answer(self, request: web.BaseRequest, lease: LeaseState, url: URL) -> Resource | web.StreamResponse:
        """What a sandbox's own login opens is passed on, and never stored."""
        addresses.admit(lease, url)
        url = url.with_user(None).with_fragment(None)
        line = f"{request.method} {url}"
        has_login = not self._offline and any(map(_CREDENTIAL.fullmatch, request.headers))

        async def or_with_login(public: Awaitable[T], body: Any) -> T | web.StreamResponse:
            try:
                return await public
            except Refusal as refusal:
                is_private = refusal.status in (401, 403, 404) and not isinstance(refusal, Denied)
                if not (has_login and is_private) or lease.latest_on:
                    raise
            return await forward(request, lease, url, body)

        if match := _FETCH.fullmatch(line):
            public = self._git.answer(request, lease, URL(match[1] or match[2], encoded=True))
            if (answer := await or_with_login(public, request.content if match[2] else None)) is not None:
                return answer
        elif match := _BATCH.fullmatch(line):
            if (files := lfs.downloads_in(batch := await read_body(request, 1 << 18))) is not None:
                return await or_with_login(self._large.batch(lease, match[1], files), batch)
        elif match := _LARGE_FILE.fullmatch(line):
            return self._large.file(match[1], match[2], int(match[3]))
        if request.method not in ("GET", "HEAD") or "git-receive-pack" in line:
            raise Denied(f"{url.host} can only be read from this sandbox: pushes and other uploads are refused.")
        if has_login:
            return await forward(request, lease, url, None)
        return await self._files.answer(lease, request.method, url, request.headers.get("Accept", "*/*"))


async def forward(request: web.BaseRequest, lease: LeaseState, url: URL, body: Any) -> web.StreamResponse:
    """Pass on one request. Unlike a tunnel, this leaves no way to slip in a second one for another host."""
    if request.method == "TRACE":
        raise Denied("TRACE is not passed on.")
    sent = [pair for pair in _end_to_end(request.headers) if body is not None or pair[0].lower() != "content-length"]
    answer = web.StreamResponse()
    try:
        async with lease.lookups, access.request(lease, request.method, url, sent, body) as response:
            answer.set_status(response.status, response.reason)
            answer.headers.extend(_end_to_end(response.headers))
            await answer.prepare(request)
            async for chunk in response.content.iter_any():
                await answer.write(chunk)
    except (access.NoAnswer, ConnectionError):
        if not answer.prepared:
            raise
        if request.transport:
            request.transport.abort()
    return answer


def _end_to_end(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if not _NOT_PASSED_ON.fullmatch(name)]

"""Plain files and pages."""

import functools
from collections.abc import Mapping

import aiohttp
from aiohttp import web
from yarl import URL

from envdeploy.packages.fetch.downloads import Download, Resource
from envdeploy.packages.hosts import visits
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Refusal

_LARGE_SECONDS, _SMALL_SECONDS = 86400, 600
_KEPT = ("Content-Type", "Content-Disposition", "Content-Encoding", "Last-Modified", "Link")


class Files:
    def __init__(self, visitor: visits.Visitor) -> None:
        self._visitor = visitor
        self._downloads = visitor.downloads

    async def answer(self, lease: LeaseState, method: str, url: URL, accept: str) -> Resource | web.Response:
        """Some servers choose by `accept`, so it is passed on, and is part of the key."""
        file = self._resource("GET", url, accept)
        if method != "HEAD" or self._downloads.has(file.key):
            return file
        with await self._downloads.get(lease, self._resource("HEAD", url, accept)) as entry:
            visits.admit_stored(lease, entry.headers)
            return web.Response(status=302 if "Location" in entry.headers else 200, headers=entry.headers)

    def _resource(self, method: str, url: URL, accept: str) -> Resource:
        return Resource(
            visits.key("host-file", method, accept, url),
            visits.shown(url),
            self._visitor.persisting(functools.partial(self._attempt, method, url, accept)),
            _LARGE_SECONDS,
            small_fresh_for=_SMALL_SECONDS,
            keeps_to_ranges=True,
            admit=visits.admit_stored,
        )

    async def _attempt(self, method: str, url: URL, accept: str, download: Download) -> None:
        start, headers = download.draft.size, {"Accept": accept}
        if start:  # A reader may have these bytes already, so they cannot be taken back.
            if not download.validator:
                raise Refusal(502, f"{download.resource.what} was cut short, and cannot be resumed.")
            headers |= {"Range": f"bytes={start}-", "If-Range": download.validator}
        async with self._visitor.open(download.owner, url, headers, method) as (response, via):
            if not start:
                await self._begin(download, response, via)
            elif not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                raise Refusal(502, f"{download.resource.what} was cut short, and cannot be resumed.")
            if "Location" not in download.headers:
                async for chunk in self._visitor.chunks(response):
                    await download.write(chunk)
        if download.length not in (None, download.draft.size):
            raise Refusal(502, f"{download.resource.what} does not have the length that its host gave.")

    async def _begin(self, download: Download, response: aiohttp.ClientResponse, via: str) -> None:
        given = response.headers
        download.headers, download.length = ({visits.VIA: via} if via else {}), None
        if target := visits.redirect_of(response):
            download.headers["Location"] = str(target)
            return
        if response.status not in (200, 203, 204):
            raise Refusal(502, f"{response.url.host} answers {response.status} for {download.resource.what}.")
        if _is_page(given) and (old := self._downloads.store.open(download.resource.key)):
            with old:  # As when a quota is spent, or a domain is parked.
                if old.status == 200 and old.size and not _is_page(old.headers):
                    raise Refusal(502, f"A web page comes in the place of {download.resource.what}.")
        # Bytes that are no UTF-8 could not be sent on.
        download.headers |= {name: given[name].encode(errors="replace").decode() for name in _KEPT if name in given}
        tag = given.get("ETag", "")
        download.validator = tag if tag.startswith('"') else given.get("Last-Modified", "")
        if response.method == "GET":
            await download.expect(response.content_length)
        elif response.content_length is not None:
            download.headers["Content-Length"] = str(response.content_length)


def _is_page(headers: Mapping[str, str]) -> bool:
    return headers.get("Content-Type", "").startswith("text/html")

"""Git LFS: the cache answers a batch with addresses of its own, and keeps each file under its hash."""

import json
import re
from typing import Any

from aiohttp import web
from yarl import URL

from envdeploy.packages.fetch.downloads import Download, Resource
from envdeploy.packages.hosts import visits
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Refusal

FILE = r"envdeploy/([0-9a-f]{64})/(\d{1,15})"
_MEDIA_TYPE = "application/vnd.git-lfs+json"


def downloads_in(batch: bytes) -> list[tuple[str, int]] | None:
    """The hashes and sizes that a batch asks for. None if it is anything but a download."""
    try:
        asked = json.loads(batch)
        files = [(each["oid"], each["size"]) for each in asked["objects"]]
        is_valid = all(re.fullmatch(FILE, f"envdeploy/{oid}/{size}", re.ASCII) for oid, size in files)
        return [(oid, int(size)) for oid, size in files] if is_valid and asked["operation"] == "download" else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def batch_for(files: list[tuple[str, int]]) -> bytes:
    objects = [{"oid": oid, "size": size} for oid, size in files]
    return json.dumps({"operation": "download", "transfers": ["basic"], "objects": objects}).encode()


class LargeFiles:
    """`service` is a repository's address with /info/lfs."""

    def __init__(self, visitor: visits.Visitor) -> None:
        self._visitor = visitor
        self._downloads = visitor.downloads

    async def batch(self, lease: LeaseState, service: str, files: list[tuple[str, int]]) -> web.Response:
        new = next((file for file in files if not self._downloads.has(self.file(service, *file).key)), None)
        if new and not self._downloads.offline:  # A client offers its login only if the batch is refused.
            await lease.fetches.wait()
            async with lease.lookups:
                await self._locate(lease, service, *new)
        objects = [
            {"oid": oid, "size": size, "actions": {"download": {"href": f"{service}/envdeploy/{oid}/{size}"}}}
            for oid, size in files
        ]
        return web.json_response({"transfer": "basic", "objects": objects}, content_type=_MEDIA_TYPE)

    def file(self, service: str, oid: str, size: int) -> Resource:
        what = f"the LFS file {oid[:12]} of {service.removesuffix('/info/lfs')}"

        async def attempt(download: Download) -> None:
            if (action := await self._locate(download.owner, service, oid, size)) is None:
                raise Absent(what)
            url, headers = URL(action["href"], encoded=True), dict(action.get("header") or {})
            if download.draft.size:  # A reader may have these bytes already.
                headers["Range"] = f"bytes={download.draft.size}-"
            async with self._visitor.open(download.owner, url, headers) as (response, via):
                download.headers = {visits.VIA: f"{url.origin()} {via}".strip()}
                await download.expect(size)
                async for chunk in self._visitor.chunks(response):
                    await download.write(chunk)
            if (download.draft.sha256.hexdigest(), download.draft.size) != (oid, size):
                raise Refusal(502, f"{what} does not match its hash.")

        key = visits.key("git-lfs", service, oid, size)
        return Resource(key, what, self._visitor.persisting(attempt), cost=2, admit=visits.admit_stored)

    async def _locate(self, lease: LeaseState, service: str, oid: str, size: int) -> dict[str, Any] | None:
        url = URL(f"{service}/objects/batch", encoded=True)
        headers, batch = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE}, batch_for([(oid, size)])
        for _ in range(3):  # A repository may have been renamed.
            async with self._visitor.open(lease, url, headers, "POST", batch) as (response, _):
                body = await self._visitor.whole(response, 1 << 20)
            if (target := visits.redirect_of(response)) is None:
                break
            url = target
        try:
            action: dict[str, Any] | None = json.loads(body)["objects"][0].get("actions", {}).get("download")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Refusal(502, f"{service} does not answer as an LFS server does.") from None
        return action

"""Answering git's fetches, of whatever depth or filter, from one mirror of each repository."""

import contextlib
import re
import zlib
from pathlib import Path

from aiohttp import web
from yarl import URL

from envdeploy.packages.hosts import visits
from envdeploy.packages.hosts.mirrors import Mirrors, packet
from envdeploy.packages.hosts.repositories import GitFailed, Repositories, Repository, git
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied, Miss, Refusal

_LONGEST_REQUEST = 16 << 20
_MOST_STRAYS = 16
_ONLY_TIP = "This task has only current releases: of a git repository, only the default branch's last commit is served."


class Git:
    def __init__(self, visitor: visits.Visitor, folder: Path) -> None:
        self._downloads = visitor.downloads
        self._mirrors = Mirrors(visitor)
        self._repositories = Repositories(folder, self._downloads.cap // 10)

    async def answer(self, request: web.BaseRequest, lease: LeaseState, url: URL) -> web.StreamResponse | None:
        """To a request for the refs or the objects of the repository at `url`. None if its host has only files."""
        with await self._downloads.get(lease, self._mirrors.repository(lease, url)) as mirror:
            visits.admit_stored(lease, mirror.headers)
            if lease.latest_on:
                lease.notify(_ONLY_TIP)
            if "refs" not in mirror.headers:
                return None
            async with lease.programs, self._repositories.unpacked(mirror) as repository:
                view = await repository.view(lease.as_of, only_tip=bool(lease.latest_on))
                if request.method != "POST":
                    return await _upload_pack(request, view, None)
                body = await read_body(request, _LONGEST_REQUEST)
                if not lease.latest_on:
                    await self._add_strays(lease, repository, mirror.headers, body)
                return await _upload_pack(request, view, body)

    async def _add_strays(self, lease: LeaseState, repository: Repository, facts: dict[str, str], body: bytes) -> None:
        wanted = {name.decode() for name in re.findall(rb"want ([0-9a-f]{40})", body)}
        if wanted and 0 < len(missing := await repository.missing(wanted)) <= _MOST_STRAYS:
            try:
                with await self._downloads.get(lease, self._mirrors.strays(facts, missing)) as pack:
                    await repository.add(pack)
            except Refusal as refusal:  # git itself then says that there is no such commit.
                if isinstance(refusal, Miss | Denied):
                    lease.refused(refusal)


async def read_body(request: web.BaseRequest, most: int) -> bytes:
    body = bytearray()
    while len(body) <= most and (chunk := await request.content.readany()):
        body += chunk
    try:
        is_packed = "gzip" in request.headers.get("Content-Encoding", "")
        plain = zlib.decompressobj(31).decompress(body, most + 1) if is_packed else bytes(body)
    except zlib.error:
        raise Refusal(400, "The package cache cannot read this request.") from None
    if max(len(body), len(plain)) > most:
        raise Refusal(413, "This request is too large for the package cache.")
    return plain


async def _upload_pack(request: web.BaseRequest, folder: Path, body: bytes | None) -> web.StreamResponse:
    version = 2 if "version=2" in request.headers.get("Git-Protocol", "") else 0
    kind, options = ("advertisement", ["--advertise-refs"]) if body is None else ("result", [])
    response = web.StreamResponse(headers={"Content-Type": f"application/x-git-upload-pack-{kind}"})
    output = git(folder, "upload-pack", "--stateless-rpc", *options, str(folder), feed=[body or b""], version=version)
    start = packet("# service=git-upload-pack\n") + b"0000" if body is None and not version else b""
    try:
        async with contextlib.aclosing(output):
            async for chunk in output:
                await response.prepare(request)
                await response.write(start + chunk)
                start = b""
    except GitFailed:
        if not response.prepared:  # Otherwise it has told the client why.
            raise
    return response

"""Fetching a git repository into the store, as one pack of all its branches and tags.

The cache speaks git's protocol itself, so that no git with this machine's settings and logins visits an address that an
agent chose.
"""

import asyncio
import functools
import hashlib
import math
import re
from collections.abc import Collection, Mapping

import aiohttp
from yarl import URL

from envdeploy.packages.fetch.downloads import Download, Resource
from envdeploy.packages.hosts import visits
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Absent, Refusal
from envdeploy.packages.registries.latest import page_life

_FRESH_SECONDS = 3600
_LONGEST_LISTING = 128 << 20
_COST = 10
_AGENT = {"User-Agent": "git/2 (envdeploy)"}  # Some hosts serve the protocol only to this name.
_REF = re.compile(r"([0-9a-f]{40}) (HEAD|refs/(?:heads|tags)/[^\x00-\x20^]+)(?=[\0\n])")


def packet(text: str) -> bytes:
    return b"%04x%s" % (len(text) + 4, text.encode())


class Mirrors:
    """An entry's headers hold its `refs`, `head` and `shallow` as git's files do. A dumb server's entry has none."""

    def __init__(self, visitor: visits.Visitor) -> None:
        self._visitor = visitor
        self._downloads = visitor.downloads

    def repository(self, lease: LeaseState, url: URL) -> Resource:
        if self._downloads.offline and not self._downloads.has(visits.key("git", url)):
            other = str(url).removesuffix(".git") if url.raw_path.endswith(".git") else f"{url}.git"
            url = URL(other, encoded=True) if self._downloads.has(visits.key("git", other)) else url
        life = page_life(lease.as_of, _FRESH_SECONDS, math.inf)
        fill = self._visitor.persisting(functools.partial(self._attempt, url))
        what = f"the git repository {url}"
        # A passing error page looks like a dumb server, and must not be believed for good.
        return Resource(visits.key("git", url), what, fill, life, cost=_COST, small_fresh_for=_FRESH_SECONDS)

    def strays(self, facts: Mapping[str, str], wanted: Collection[str]) -> Resource:
        """A pack of commits that are on no branch, as a submodule's can be, or that are newer than the mirror."""

        async def attempt(download: Download) -> None:
            await self._pack(download, facts, wanted, _tips(facts))

        key, what = visits.key("git-strays", facts["url"], *sorted(wanted)), f"{min(wanted)} of {facts['url']}"
        return Resource(key, what, self._visitor.persisting(attempt), cost=_COST)

    async def _attempt(self, url: URL, download: Download) -> None:
        listing = URL(f"{str(url).rstrip('/')}/info/refs?service=git-upload-pack", encoded=True)
        async with self._visitor.open(download.owner, listing, _AGENT) as (response, via):
            if response.content_type != "application/x-git-upload-pack-advertisement":
                if (old := self._stored(download)) and "refs" in old:
                    raise Refusal(502, f"A web page comes in the place of {download.resource.what}.")
                return
            text = (await self._visitor.whole(response, _LONGEST_LISTING)).decode("latin-1")
        facts = await asyncio.to_thread(_read_listing, text)
        facts |= {"url": visits.shown(response.url).removesuffix("/info/refs"), visits.VIA: via}
        download.headers = facts
        download.draft.restart()
        if self._stored(download) == facts and (entry := self._downloads.store.open(download.resource.key)):
            with entry:
                for chunk in entry.chunks():
                    await download.write(chunk)
                    await asyncio.sleep(0)
        elif tips := _tips(facts):
            await self._pack(download, facts, tips, ())

    def _stored(self, download: Download) -> dict[str, str] | None:
        if entry := self._downloads.store.open(download.resource.key):
            entry.file.close()
        return entry.headers if entry else None

    async def _pack(
        self, download: Download, facts: Mapping[str, str], wanted: Collection[str], had: Collection[str]
    ) -> None:
        first, *more = sorted(wanted)
        lines = [packet(f"want {first} {facts['abilities']}\n"), *(packet(f"want {each}\n") for each in more), b"0000"]
        lines += [*(packet(f"have {each}\n") for each in sorted(had)), packet("done\n")]
        kind = "application/x-git-upload-pack"
        headers = _AGENT | {"Content-Type": f"{kind}-request", "Accept": f"{kind}-result"}
        url = URL(f"{facts['url']}/git-upload-pack", encoded=True)
        download.draft.restart()
        async with self._visitor.open(download.owner, url, headers, "POST", b"".join(lines)) as (response, _):
            await _skip_to_pack(response.content, download.resource.what)
            await download.write(tail := b"PACK")
            checksum = hashlib.sha1()
            async for chunk in self._visitor.chunks(response):
                await download.write(chunk)
                tail += chunk
                checksum.update(tail[:-20])
                tail = tail[-20:]
        if checksum.digest() != tail:
            raise Refusal(502, f"The host sends a damaged pack for {download.resource.what}.")


def _read_listing(text: str) -> dict[str, str]:
    abilities = text.partition("\0")[2].partition("\n")[0].split()
    if "object-format=sha256" in abilities:
        raise Refusal(501, "The package cache reads no git repository with SHA-256 names.")
    refs = {name: commit for commit, name in _REF.findall(text)}
    tip = refs.pop("HEAD", "")
    heads = [each.removeprefix("symref=HEAD:") for each in abilities if each.startswith("symref=HEAD:refs/heads/")]
    heads += [name for name, commit in refs.items() if commit == tip and name.startswith("refs/heads/")]
    return {
        "refs": "".join(f"{commit} {name}\n" for name, commit in refs.items()),
        "head": (*heads, "refs/heads/master")[0],
        "shallow": "".join(f"{commit}\n" for commit in re.findall(r"shallow ([0-9a-f]{40})", text)),
        "abilities": " ".join(each for each in ("multi_ack", "ofs-delta") if each in abilities),
    }


def _tips(facts: Mapping[str, str]) -> set[str]:
    return {line[:40] for line in facts["refs"].split("\n") if line}


async def _skip_to_pack(stream: aiohttp.StreamReader, what: str) -> None:
    for _ in range(1 << 20):
        if (start := await stream.readexactly(4)) == b"PACK":
            return
        if not re.fullmatch(rb"[0-9a-f]{4}", start):
            break
        if (await stream.readexactly(max(int(start, 16) - 4, 0))).startswith(b"ERR "):
            raise Absent(what)
    raise Refusal(502, f"The host sends no pack for {what}.")

"""Hugging Face: reading the files and descriptions of models and data sets, and nothing else."""

import hashlib
import json
import re
from collections.abc import Mapping
from urllib.parse import quote, unquote, urlencode

from aiohttp import web
from yarl import URL

from envdeploy.packages import host
from envdeploy.packages.fetch.downloads import Download, Downloads, Resource
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Denied, Refusal
from envdeploy.packages.settings import CACHE_URL

_BRANCH_SECONDS = 600
# The hub limits the rate of requests far more than other registries do, and those to its API most.
# A request that fails is followed by a probe, which is counted too.
_FILE_COST, _API_COST = 2, 30
_GOOD_DESCRIPTION = "api/models/distilbert/distilgpt2"
_GOOD_FILE = "distilbert/distilgpt2/resolve/main/model.safetensors"
_WORD = r"\w[\w.-]{0,95}"
_REPOSITORY = rf"(?!(?i:api|spaces|settings)/)(?:{_WORD}/)?{_WORD}"
_REVISION = rf"{_WORD}(?:%2F{_WORD}){{0,4}}"
_FILE = re.compile(rf"((?:datasets/)?{_REPOSITORY})/resolve/({_REVISION})/(.{{1,1000}})", re.ASCII)
_DESCRIPTION = re.compile(rf"api/(?:models|datasets)/{_REPOSITORY}(?:/refs|/(?:revision|tree)/{_REVISION})?", re.ASCII)
_TREE = re.compile(rf"(api/(?:models|datasets)/{_REPOSITORY}/tree/{_REVISION})/(.{{1,1000}})", re.ASCII)
# `gpt2/jwt` could be a repository, or a service of the repository `gpt2`, which would act on the host's token.
_SERVICE = re.compile(r"(?i)api/\w+/[^/]+/(xet-\w+-token|jwt|settings|user-access-request|discussions|lfs-files)(/|$)")
_OPTIONS = {"recursive": "true|false", "expand": "true|false", "blobs": "true|false", "limit": r"\d{1,4}"}


class Hub:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._source = host.hub_endpoint().rpartition("@")[2]
        # A file is reached only through its description, and a description only by those with the same access.
        login = host.hub_token() + host.hub_endpoint().rpartition("@")[0]
        self._reader = hashlib.sha256(login.encode()).hexdigest()[:16] if login else "public"

    async def answer(
        self, lease: LeaseState, method: str, path: str, query: Mapping[str, str]
    ) -> Resource | web.Response:
        """`path` is still percent-encoded: a revision may hold slashes."""
        if match := _FILE.fullmatch(path):
            return await self._file(lease, method, match[1], match[2], _clean(match[3]))
        if not _SERVICE.match(path):
            if match := _TREE.fullmatch(path):
                return self._description(f"{match[1]}/{_clean(match[2])}", query)
            if _DESCRIPTION.fullmatch(path):
                return self._description(path, query)
        raise Denied("Of Hugging Face, only the files and descriptions of models and data sets can be read here.")

    async def _endpoint(self) -> tuple[str, list[str]]:
        endpoint = await self._downloads.outbound.register(host.hub_endpoint(), host.hub_token())
        return endpoint, [f"{endpoint}/{_GOOD_FILE}", f"{endpoint}/"]

    def _description(self, path: str, query: Mapping[str, str]) -> Resource:
        options = {
            name: value
            for name, allowed in _OPTIONS.items()
            if re.fullmatch(allowed, value := query.get(name, "").lower())
        }
        if "/tree/" in path and re.fullmatch(r"[\w=+/:-]{1,1000}", query.get("cursor", ""), re.ASCII):
            options["cursor"] = query["cursor"]
        target = f"{path}?{urlencode(options)}" if options else path
        what = f"Hugging Face's {path}"

        async def fill(download: Download) -> None:
            endpoint, probes = await self._endpoint()
            probes.insert(0, f"{endpoint}/{_GOOD_DESCRIPTION}")  # The API is limited, and fails, apart from the files.
            page = await self._downloads.outbound.read(f"{endpoint}/{target}", what, probes)
            if not _describes_repository(page.body):
                await self._downloads.outbound.rule_out_outage(what, probes, "its answer is no description")
                raise Denied(f"{what} is not the description of a repository.")
            download.headers["Content-Type"] = "application/json"
            if following := re.search(r'<([^>]+)>;\s*rel="next"', page.headers.get("Link", "")):
                download.headers["Link"] = f'<{CACHE_URL}/hf/{path}?{URL(following[1]).raw_query_string}>; rel="next"'
            await download.write(page.body)

        key = f"hf-api {self._reader} {target}"
        return Resource(key, what, fill, _BRANCH_SECONDS, self._source, cost=_API_COST, control=self._endpoint)

    async def _file(
        self, lease: LeaseState, method: str, repository: str, revision: str, name: str
    ) -> Resource | web.Response:
        what = f"Hugging Face's {repository}/{name}"

        async def describe(download: Download) -> None:
            endpoint, probes = await self._endpoint()
            address = f"{endpoint}/{repository}/resolve/{revision}/{name}"
            found = (await self._downloads.outbound.read(address, what, probes, method="HEAD")).headers
            etag = (found.get("X-Linked-Etag") or found.get("ETag", "")).removeprefix("W/").strip('"')
            size = found.get("X-Linked-Size") or ("" if "Location" in found else found.get("Content-Length", ""))
            commit = found.get("X-Repo-Commit", "")
            if not (etag and size.isdecimal() and re.fullmatch(r"[0-9a-f]{40,64}", commit)):
                await self._downloads.outbound.rule_out_outage(what, probes, "its answer describes no file")
                raise Refusal(502, f"{what} comes without its hash, size or commit.")
            download.headers = {"ETag": f'"{etag}"', "X-Repo-Commit": commit, "X-Linked-Size": size}

        life = None if re.fullmatch(r"[0-9a-f]{40}", revision) else _BRANCH_SECONDS
        description = Resource(
            f"hf-head {self._reader} {repository} {revision} {name}",
            what,
            describe,
            life,
            self._source,
            cost=_FILE_COST,
        )
        with await self._downloads.get(lease, description) as entry:
            headers = entry.headers
        if method == "HEAD":
            return web.Response(headers=headers | {"Content-Length": headers["X-Linked-Size"]})
        etag = headers["ETag"].strip('"')
        algorithm = {40: "git", 64: "sha256"}.get(len(etag)) if re.fullmatch(r"[0-9a-f]+", etag) else None

        async def fill(download: Download) -> None:
            endpoint, probes = await self._endpoint()
            # By commit: the branch may have moved since it was described.
            address = f"{endpoint}/{repository}/resolve/{headers['X-Repo-Commit']}/{name}"
            await download.fetch(address, probes, (algorithm, etag) if algorithm else None, may_be_markup=True)

        return Resource(
            f"hf-file {repository} {name} {etag}", what, fill, headers=headers, cost=_FILE_COST, control=self._endpoint
        )


def _describes_repository(body: bytes) -> bool:
    """Whether this is a list of files, of branches, or a repository's facts, and no other service's answer."""
    try:
        found = json.loads(body)
    except ValueError:
        return False
    if isinstance(found, list):
        return all(isinstance(item, dict) and "path" in item for item in found)
    return isinstance(found, dict) and bool(found.keys() & {"sha", "siblings", "branches"})


def _clean(encoded: str) -> str:
    """A path within a repository, encoded afresh. No server can read it as a way out of the repository."""
    path = unquote(encoded)
    if re.search(r"[\x00-\x1f\x7f\\%;]", path) or any(part.strip() in ("", ".", "..") for part in path.split("/")):
        raise Denied("That is not the name of a file in a Hugging Face repository.")
    return quote(path, errors="replace")

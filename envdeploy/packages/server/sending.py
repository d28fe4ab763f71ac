"""Sending a file to a sandbox, from the store or while it is still arriving."""

import asyncio
import hashlib
import os
import re

from aiohttp import web

from envdeploy.packages.fetch.downloads import Download
from envdeploy.packages.fetch.store import Entry
from envdeploy.packages.lease_state import LeaseState
from envdeploy.packages.refusals import Outage, Refusal

_CHUNK = 1 << 19


async def send(
    request: web.BaseRequest, lease: LeaseState, entry: Entry, headers: dict[str, str]
) -> web.StreamResponse:
    """Send a stored file, or the range of it that was asked for."""
    if "Location" in entry.headers:
        return web.Response(status=302, headers=entry.headers)
    headers = {"ETag": f'"{entry.sha256}"', "Accept-Ranges": "bytes"} | entry.headers | headers
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return web.Response(status=304, headers=headers)
    response = web.StreamResponse(headers=headers)
    start, stop = 0, entry.size
    wanted = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", request.headers.get("Range", ""), re.ASCII)
    # apt resumes by date, which says nothing here about whether the file is still the same.
    if wanted and any(wanted.groups()) and request.headers.get("If-Range") in (None, headers["ETag"]):
        first, last = wanted.groups()
        start = int(first) if first else max(entry.size - int(last), 0)
        stop = min(int(last) + 1, entry.size) if first and last else entry.size
        if start >= stop:
            raise Refusal(416, "That range lies outside the file.", {"Content-Range": f"bytes */{entry.size}"})
        response.set_status(206)
        response.headers["Content-Range"] = f"bytes {start}-{stop - 1}/{entry.size}"
    response.content_length = stop - start
    await response.prepare(request)
    # Not the loop's sendfile, which stops watching the connection and does not survive its being aborted.
    while request.method != "HEAD" and (chunk := await _read(lease, entry.file.fileno(), start, stop)):
        start += len(chunk)
        await response.write(chunk)
    return response


async def send_growing(
    request: web.BaseRequest, lease: LeaseState, download: Download, headers: dict[str, str]
) -> web.StreamResponse:
    """Send a file as it arrives. Its last byte waits for the check of its hash, so a bad file never looks whole."""
    response = web.StreamResponse(headers=download.headers | headers)
    response.content_length = length = download.length
    sent, sha256, draft = 0, hashlib.sha256(), download.draft
    descriptor = os.dup(draft.file.fileno())
    try:
        await response.prepare(request)
        if request.method == "HEAD":
            return response
        while not (done := download.done.is_set()) or download.status == 200:
            if chunk := await _read(lease, descriptor, sent, min(draft.size, length or draft.size) - 1):
                sent += len(chunk)
                sha256.update(chunk)
                await response.write(chunk)
            elif not done:
                await asyncio.sleep(0.02)
            else:
                sha256.update(last := os.pread(descriptor, 1, sent))
                if sha256.digest() == draft.sha256.digest() and length in (None, draft.size):
                    await response.write(last)
                    return response
                lease.refused(Outage(f"The registry first sent wrong bytes for {download.resource.what}."))
                break
    finally:
        os.close(descriptor)
    if download.refusal:
        lease.refused(download.refusal)
    if request.transport:
        request.transport.abort()
    return response


async def _read(lease: LeaseState, descriptor: int, start: int, stop: int) -> bytes:
    """The next piece. Leases take turns, so one with many connections gets no more than one with a single one."""
    if start >= stop:
        return b""
    async with lease.turn:
        await asyncio.sleep(0)
        return os.pread(descriptor, min(_CHUNK, stop - start), start)

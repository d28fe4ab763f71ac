"""Whether the host's Python index says when files were released. Without that, `as_of` would hide nothing."""

import contextlib
import datetime
import http.client
import json
import os

from envdeploy.errors import Fault, SetupError
from envdeploy.packages.client.lease import Lease
from envdeploy.packages.client.process import CacheProcess
from envdeploy.packages.registries.simple import JSON

UNDATED = "ENVDEPLOY_IGNORE_AS_OF"
REMEDY = f"Use an index that passes on PyPI's upload times, or set {UNDATED}=1 to let tasks see every release."
_dated: set[CacheProcess] = set()


def has_dates(seconds: float) -> bool:
    """Asks the cache for a page that every mirror has. Raises Fault or OSError if it cannot be had."""
    with Lease() as lease, lease.connect() as connection:
        connection.settimeout(seconds)
        connection.sendall(f"GET /pypi/simple/pip/ HTTP/1.1\r\nHost: cache\r\nAccept: {JSON}\r\n\r\n".encode())
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            body = response.read()
        if response.status != 200:
            raise Fault((*lease.report().faults, response.reason)[0])
    return any("upload-time" in file for file in json.loads(body)["files"])


def require_dates(as_of: datetime.date, task: str) -> None:
    """Before an episode, so that no command can choose to meet this error. An index that is down is found out later."""
    cache = CacheProcess.current()
    if cache in _dated or os.environ.get(UNDATED) == "1" or as_of >= datetime.datetime.now(datetime.UTC).date():
        return
    with contextlib.suppress(Fault, OSError, http.client.HTTPException):
        if not has_dates(20):
            raise SetupError(
                f"{task} has as_of = {as_of}, but this machine's Python index gives no upload dates, "
                f"so later releases cannot be hidden. {REMEDY}"
            )
        _dated.add(cache)

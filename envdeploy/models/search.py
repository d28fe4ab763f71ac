"""Web search, through a SearXNG instance or a user's function."""

import functools
import re
import sys
import types
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from envdeploy import upstreams
from envdeploy.errors import AgentFault, UsageError

_RESULTS = 5
_QUERY_CHARACTERS = 300


def web_search(source: str | Callable[[str], Any]) -> Callable[[str], list[str]]:
    """A function from a query to the texts of its best results, which can be sent to any node.

    `source` is the URL of a SearXNG instance, a function, or "FILE.py:NAME". A function takes the query and returns a
    text, or a list of texts or of dicts with `title`, `url` and `content`.
    """
    if callable(source):
        return functools.partial(_search, source)
    if isinstance(source, str) and re.match(r"https?://[^/\s]", source):
        return functools.partial(_search, functools.partial(_searxng, source))
    file, _, name = str(source).rpartition(":")
    if not file.endswith(".py"):
        raise UsageError("search should be the URL of a SearXNG instance, or a function as FILE.py:NAME.")
    try:
        function = _FileFunction(file, Path(file).expanduser().read_bytes(), name)
    except OSError as error:
        raise UsageError(f"Cannot read the search function in {file}: {error.strerror}.") from None
    _load(function)
    return functools.partial(_search, function)


def _search(function: Callable[[str], Any], query: str) -> list[str]:
    found = function(" ".join(query.split())[:_QUERY_CHARACTERS]) or ()
    if isinstance(found, Mapping) or not isinstance(found, Iterable):
        raise UsageError(f"A search function should return a text or a list, not {type(found).__name__}.")
    return [_text(result) for result in islice([found] if isinstance(found, str) else found, _RESULTS)]


def _text(result: object) -> str:
    if not isinstance(result, Mapping):
        return str(result)
    keys = [key for key in ("title", "url", "content") if key in result] if "content" in result else result
    return "\n".join(str(result[key]) for key in keys if result[key])


def _searxng(url: str, query: str) -> list[Any]:
    from envdeploy.retries import Unavailable, retrying

    place = f"SearXNG at {upstreams.without_credentials(url).partition('?')[0]}"
    # At the start of a word, these choose an engine, a language, a time limit or a redirect to another site.
    words = re.sub(r"(?<!\S)[!:<?]+", "", query).strip()
    if not words:
        return []
    with upstreams.http_client(timeout=30) as client:
        address = re.sub(r"(/search)?/*$", "", url.partition("?")[0], count=1) + "/search"
        try:
            response = retrying(lambda: client.get(address, params={"q": words, "format": "json"}), longest_wait=120)
        except Unavailable as error:
            raise AgentFault(f"{place} did not answer: {error}.") from None
    if response.status_code == 403:
        raise UsageError(f"{place} refuses JSON. Add json to search.formats in its settings.yml.")
    try:
        return list(response.json()["results"])
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{place} sent no results in JSON (status {response.status_code}). Check the URL.") from None


@dataclass(frozen=True)
class _FileFunction:
    """It carries its file's code, since a worker may not have the file."""

    file: str
    code: bytes
    name: str

    def __call__(self, query: str) -> Any:
        return _load(self)(query)


@functools.cache
def _load(function: _FileFunction) -> Any:
    module = types.ModuleType(f"_envdeploy_search_{uuid.uuid4().hex}")
    module.__file__ = function.file
    sys.modules[module.__name__] = module
    try:
        exec(compile(function.code, function.file, "exec"), vars(module))
    except Exception as error:
        raise UsageError(f"The search file {function.file} raised {type(error).__name__}: {error}") from error
    if not callable(found := vars(module).get(function.name)):
        raise UsageError(f"{function.file} defines no function {function.name}.")
    return found

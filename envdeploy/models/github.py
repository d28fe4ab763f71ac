"""A repository's closed issues from GitHub's REST API, kept as a file in CSR-Bench's shape."""

import functools
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from envdeploy import folders, upstreams
from envdeploy.errors import SetupError, UsageError
from envdeploy.writing import make_folder, replacing

if TYPE_CHECKING:
    import httpx

_NAME = re.compile(r"(?:(?:https?://(?:www\.)?|(?:ssh://)?git@)?github\.com[/:])?([\w-]+/(?!\.+$)[\w.-]+?)(?:\.git)?/?")
_HOUR = 3700  # GitHub's limits are by the hour.


class NoSuchRepository(UsageError):
    """GitHub does not know it, hides it, or keeps no issues for it."""


def repository_name(text: str) -> str | None:
    """OWNER/NAME, if `text` is that or an address on GitHub."""
    found = _NAME.fullmatch(text.strip())
    return found[1] if found else None


def issues_file(repository: str, warn: Callable[[str], None]) -> Path:
    """The cached file, fetched if it is not there. GITHUB_TOKEN and GITHUB_API_URL are honoured."""
    api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    host = re.sub(r"[^\w.]", "-", urlsplit(api).netloc.rpartition("@")[2])
    path = folders.home() / "issues" / host / f"{repository.lower().replace('/', '+')}.json"
    if not path.is_file():
        if upstreams.offline():
            raise SetupError(f"The issues of {repository} are not cached, and ENVDEPLOY_OFFLINE is set.")
        issues = _fetch(api, repository, warn)
        make_folder(path.parent)
        with replacing(path) as partial:
            partial.write_text(json.dumps(issues))
    return path


def _fetch(api: str, repository: str, warn: Callable[[str], None]) -> list[dict[str, Any]]:
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError("GITHUB_TOKEN holds a character that no token has. Copy it again.")
    with upstreams.http_client() as client:
        client.headers["Accept"] = "application/vnd.github+json"
        if token:
            client.headers["Authorization"] = f"Bearer {token}"
        base = f"{api}/repos/{repository}/issues"
        listed = _pages(client, f"{base}?state=closed&per_page=100", repository, warn)
        issues = [issue for issue in listed if "pull_request" not in issue]
        comments = defaultdict(list)
        # One listing for the whole repository takes far fewer requests than one for each issue.
        if any(issue.get("comments") for issue in issues):
            for comment in _pages(client, f"{base}/comments?per_page=100", repository, warn):
                author = {"login": (comment.get("user") or {}).get("login")}
                comments[comment.get("issue_url")].append({"user": author, "body": comment.get("body")})
    return [
        {"title": issue.get("title"), "body": issue.get("body"), "comments": comments[issue.get("url")]}
        for issue in issues
    ]


def _pages(client: "httpx.Client", first: str, repository: str, warn: Callable[[str], None]) -> Iterator[Any]:
    from envdeploy.retries import Unavailable, retrying

    def waiting(seconds: float) -> None:
        if seconds >= 30:
            advice = "" if "Authorization" in client.headers else " GITHUB_TOKEN raises the limit."
            warn(f"GitHub's rate limit is reached, so the issues of {repository} wait {seconds:.0f} s.{advice}")

    url: str | None = first
    while url:
        try:
            response = retrying(functools.partial(client.get, url), longest_wait=_HOUR, waiting=waiting)
        except Unavailable as error:
            raise SetupError(f"Cannot fetch the issues of {repository} from GitHub: {error}.") from None
        if response.status_code == 422 and url != first:
            warn(f"GitHub lists only a part of the issues and comments of {repository}.")
            return
        yield from _items(response, repository)
        url = response.links.get("next", {}).get("url")
        if url and urlsplit(url)[:2] != urlsplit(first)[:2]:  # The token would go along.
            raise SetupError(f"The next page of the issues of {repository} is on another host. Check GITHUB_API_URL.")


def _items(response: "httpx.Response", repository: str) -> list[dict[str, Any]]:
    status = response.status_code
    if status in (404, 410, 451):
        raise NoSuchRepository(f"GitHub shows no issues for {repository} (status {status})")
    if status in (401, 403):
        raise UsageError(f"GitHub refused to list the issues of {repository} (status {status}). Check GITHUB_TOKEN.")
    try:
        items = response.json()
    except ValueError:
        items = None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise SetupError(f"GitHub's answer for {repository} (status {status}) is not a list. Check GITHUB_API_URL.")
    return items

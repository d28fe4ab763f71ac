"""A repository's issues, and the ones that best match a failure."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from envdeploy.errors import UsageError
from envdeploy.importers.reading import read_json
from envdeploy.models import github


class Issues:
    """Texts to search with BM25. It holds no path, so it can be sent to any node."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = tuple(text for text in texts if _words(text))
        self._index: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Issues, (self.texts,)

    def search(self, query: str, count: int = 3) -> list[str]:
        """The best matches first. An issue that shares no word with the query is none."""
        import bm25s

        if not (self.texts and (words := _words(query))):
            return []
        if self._index is None:
            index = bm25s.BM25()
            index.index([_words(text) for text in self.texts], show_progress=False)
            self._index = index
        scores = self._index.get_scores(words)
        return [self.texts[at] for at in (-scores).argsort(kind="stable")[:count] if scores[at] > 0]


def load_issues(
    source: str | os.PathLike[str], task: str, repository: str | None, warn: Callable[[str], None]
) -> Issues | None:
    """A task's issues, or None after a warning if the source has none for it.

    `source` is a JSON file, a folder of TASK.json files, "github:OWNER/NAME", or "github" for the task's `repository`.
    """
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"issues should be a JSON file, a folder, github or github:OWNER/NAME, not {source!r}.")
    text = os.fspath(source)
    path, lack = Path(text).expanduser(), ""
    if text == "github":
        try:
            if name := github.repository_name(repository or ""):
                path = github.issues_file(name, warn)
            else:
                lack = "it names no repository on GitHub"
        except github.NoSuchRepository as error:
            lack = str(error)
    elif text.startswith("github:"):
        if not (name := github.repository_name(text.removeprefix("github:"))):
            raise UsageError(f"issues is {text}, but should look like github:OWNER/NAME.")
        path = github.issues_file(name, warn)
    elif path.is_dir():
        files = {file.name.lower(): file for file in path.iterdir()}
        path = files.get(f"{task}.json".lower(), path / f"{task}.json")
        lack = "" if path.is_file() else f"there is no {path}"
    if not lack and (issues := Issues(_read(path))).texts:
        return issues
    warn(f"The task {task} is run without issues: {lack or f'{path} holds none'}.")
    return None


def _read(path: Path) -> list[str]:
    issues = read_json(path)
    if isinstance(issues, dict) and "title" in issues:  # JSON Lines of one line
        issues = [issues]
    if not isinstance(issues, list):
        raise UsageError(f"{path} should hold a list of issues, each with title, body and comments.")
    # `gh api --paginate` writes a list for each page.
    issues = [issue for item in issues for issue in (item if isinstance(item, list) else [item])]
    texts = []
    for number, issue in enumerate(issues, start=1):
        try:
            texts.append(_text(issue))
        except (AttributeError, KeyError, TypeError):
            shape = "a title and a body, and comments that each have a body"
            raise UsageError(f"{path}: issue {number} should be an object with {shape}.") from None
    return texts


def _text(issue: Any) -> str:
    parts = [issue["title"], issue["body"]]
    comments = issue.get("comments")
    # In GitHub's own listing, `comments` is only their number.
    for comment in () if comments is None or isinstance(comments, int) else comments:
        author = (comment.get("user") or comment.get("author") or {}).get("login") or "someone"
        parts.append(f"{author} wrote: {comment['body'] or ''}")
    return "\n\n".join(filter(None, parts))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())

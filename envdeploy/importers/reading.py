"""Reads a benchmark's text and JSON however it was saved, and names the place of whatever is wrong in it."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from envdeploy import inputs
from envdeploy.errors import UsageError

_MOST_PROBLEMS = 20


class Problems:
    """Gathers what is wrong with many rows, so that one run names them all. Leaving its block raises them."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._found and kind is None:
            more = len(self._found) - _MOST_PROBLEMS
            lines = self._found[:_MOST_PROBLEMS] + [f"... and {more} more."] * (more > 0)
            raise UsageError("\n".join([*lines, "Nothing was written."]))

    @contextlib.contextmanager
    def at(self, place: object) -> Iterator[None]:
        """Keeps a UsageError of the block as a problem of this place, and goes on after the block."""
        try:
            yield
        except UsageError as error:
            self._found.append(str(error) if str(error).startswith(str(place)) else f"{place}: {error}")


def read_text(file: Path, most_mb: int = inputs.MAX_FILE_MB) -> str:
    """A text file with any line ends."""
    return re.sub(r"\r++\n|\r", "\n", inputs.read_text(file, most_mb).lstrip("\ufeff")).removesuffix("\x1a")


def read_json(file: Path) -> Any:
    """A file's one JSON value, or the list of them if it has several, as JSON Lines do."""
    text = read_text(file)
    decoder, values, position = json.JSONDecoder(object_pairs_hook=_without_repeats), [], 0
    try:
        while position := _next_value(text, position):
            value, position = decoder.raw_decode(text, position - 1)
            values.append(value)
    except json.JSONDecodeError as error:
        raise UsageError(f"{file}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file}: not valid JSON: {error}") from None
    if not values:
        raise UsageError(f"{file}: is empty")
    return values[0] if len(values) == 1 else values


def read_toml(file: Path) -> dict[str, Any]:
    text = read_text(file, inputs.MAX_SETTINGS_MB)
    try:
        return inputs.parse_toml(text)
    except ValueError as error:
        raise UsageError(f"{file}: not valid TOML: {error}") from None


def find_file(path: Path, *patterns: str) -> Path | None:
    """The first file that a pattern matches in the folder `path`, or beside the file `path`, whatever its case."""
    folder = path if path.is_dir() else path.parent
    for pattern in patterns:
        parent, slash, name = pattern.rpartition("/")
        any_case = re.sub("[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", name)
        if found := sorted(file for file in folder.glob(parent + slash + any_case) if file.is_file()):
            return found[0]
    return None


def text_of(record: Mapping[str, Any], key: str) -> str:
    """A value that must be there, and be text."""
    value = record.get(key)
    if value is None or (isinstance(value, str) and not value.strip()):
        raise UsageError(f"{key} is missing")
    if not isinstance(value, str):
        raise UsageError(f"{key} must be text, not {value!r:.80}")
    return value.strip()


def flag_of(record: Mapping[str, Any], key: str) -> bool | None:
    """Yes or no in any usual spelling. None where it is blank."""
    value = record.get(key)
    word = "" if value is None else str(value).strip().casefold()
    try:
        return TypeAdapter(bool).validate_python(word.removesuffix(".0")) if word else None
    except ValidationError:
        raise UsageError(f"{key} must be yes or no, not {value!r:.80}") from None


def count_of(record: Mapping[str, Any], key: str) -> int | None:
    """A whole number above zero, as a spreadsheet may have written it. None where it is blank."""
    value = record.get(key)
    word = "" if value is None else str(value).strip()
    if not word:
        return None
    if re.fullmatch(r"\d(\.\d+)?[eE]\+?0?[0-8]", word):
        word = str(float(word))
    # 3.600 is 3600 to some and 3.6 to others, so three digits after a point are refused.
    found = re.fullmatch(r"\+?(\d{1,3}(?:[,'\u2019_\s]\d{3}){1,2}|\d{1,9})(?:[.,]00?)?", word)
    if not found or not (number := int(re.sub(r"\D", "", found[1]))):
        raise UsageError(f"{key} must be a whole number above 0, such as 3600, not {value!r:.80}")
    return number


def commit_of(record: Mapping[str, Any], key: str) -> str:
    commit = text_of(record, key).lower()
    if not re.fullmatch("[0-9a-f]{40}", commit):
        raise UsageError(f"{key} must be a full commit hash of 40 digits, not {commit!r:.80}")
    return commit


def repository_of(url: str) -> tuple[str, str]:
    """A repository's URL in one spelling, and its owner/name."""
    url = url.strip().rstrip("/")
    found = re.fullmatch(r"(?:[a-z+]+://|/|[\w.-]+@[\w.-]+:)(?:\S*/)?([\w.-]+)/([\w.-]+?)(?:\.git)?", url)
    if not found:
        raise UsageError(f"{url!r:.120} is not a repository's URL")
    return url, f"{found[1]}/{found[2]}"


def _next_value(text: str, position: int) -> int:
    """One past the start of the next value, or 0 at the end."""
    found = re.compile(r"\S").search(text, position)
    return found.end() if found else 0


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The JSON library lets the last of two equal keys win in silence."""
    value = dict(pairs)
    if repeated := [key for key, item in pairs if value[key] is not item and value[key] != item]:
        raise ValueError(f"{repeated[0]!r} is given twice, with two values")
    return value

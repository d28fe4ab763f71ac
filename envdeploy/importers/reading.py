"""Reads a benchmark's text and JSON however it was saved, and names the line of whatever is wrong in it."""

import bisect
import contextlib
import json
import json.scanner
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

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


class JsonObject(dict[str, Any]):
    place: str


class JsonArray(list[Any]):
    place: str


def place_of(value: object, otherwise: object) -> str:
    """The file and line at which an object or array of `read_json` starts."""
    return value.place if isinstance(value, JsonObject | JsonArray) else str(otherwise)


def read_text(file: Path, most_mb: int = inputs.MAX_FILE_MB) -> str:
    """A text file with any line ends."""
    return re.sub(r"\r++\n|\r", "\n", inputs.read_text(file, most_mb).lstrip("\ufeff")).removesuffix("\x1a")


def read_json(file: Path) -> Any:
    """A file's one JSON value, or the list of them if it has several, as JSON Lines do."""
    text = read_text(file)
    decoder, values, position = _placing_decoder(file, text), [], 0
    try:
        while position := _next_value(text, position):
            value, position = decoder.raw_decode(text, position - 1)
            values.append(value)
    except json.JSONDecodeError as error:
        raise UsageError(f"{file}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except UsageError:
        raise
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
    if word in ("yes", "y", "true", "t", "1", "1.0"):
        return True
    if word in ("no", "n", "false", "f", "0", "0.0"):
        return False
    if word:
        raise UsageError(f"{key} must be yes or no, not {value!r:.80}")
    return None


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


def _placing_decoder(file: Path, text: str) -> json.JSONDecoder:
    """The C scanner tells nobody where a value lies, so this uses the one written in Python."""
    line_ends = [found.start() for found in re.finditer("\n", text)]
    decoder: Any = json.JSONDecoder(object_pairs_hook=list)
    parse_object, parse_array = decoder.parse_object, decoder.parse_array

    def place(position: int) -> str:
        return f"{file}, line {bisect.bisect_left(line_ends, position - 1) + 1}"

    def placed_object(start: tuple[str, int], *arguments: Any) -> tuple[JsonObject, int]:
        pairs, end = parse_object(start, *arguments)
        value = JsonObject(pairs)
        value.place = place(start[1])
        for key, item in pairs:
            if value[key] is not item and value[key] != item:
                raise UsageError(f"{place_of(value[key], value.place)}: {key!r} is given twice, with two values")
        return value, end

    def placed_array(start: tuple[str, int], *arguments: Any) -> tuple[JsonArray, int]:
        items, end = parse_array(start, *arguments)
        value = JsonArray(items)
        value.place = place(start[1])
        return value, end

    decoder.parse_object, decoder.parse_array = placed_object, placed_array
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder  # type: ignore[no-any-return]

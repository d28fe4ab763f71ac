"""Whether what an experiment printed agrees with what the reference printed.

An exported task carries a copy of this file, so it uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import json
import math
import re
import reprlib
from collections.abc import Iterator
from typing import Any, Dict, Union  # noqa: UP035

Values = Union[Dict[str, Any], str]  # noqa: UP006, UP007
"""A JSON object, or else the text of the output."""

_MOST_DIFFERENCES = 200
# Digits inside a word, as in a hash or a version, are text.
_WORD = re.compile(r"((?<![\w.])[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?(?!\w|\.\d))|\w+|\S", re.ASCII)


def values_of(stdout: str, like: Values | None = None) -> Values:
    """The output as one JSON object, or its last line as one, or else its text. `like` asks for the same kind."""
    if not isinstance(like, str):
        for found in (_object(stdout), last_object(stdout)):
            if found is not None:
                return found
    return stdout.strip()


def last_object(text: str) -> dict[str, Any] | None:
    """The JSON object on the last line that is not blank."""
    return _object(text.rstrip().rpartition("\n")[2])


def differences(recorded: Values, printed: Values, rtol: float, atol: float) -> dict[str, str]:
    """What is wrong with each value that differs, by its place. Of a list or a line, only the first is named."""
    if isinstance(printed, str) and not isinstance(recorded, str):
        return {"the output": "is no JSON object, nor is its last line"}
    if isinstance(recorded, str):
        found = _in_text(recorded, str(printed), rtol, atol)
    else:
        found = _in_json(recorded, printed, "", rtol, atol)
    return dict(pair for _, pair in zip(range(_MOST_DIFFERENCES), found))  # noqa: B905


def summary(found: dict[str, str], most: int = 5) -> str:
    """The first few differences as one line."""
    named = "; ".join(f"{place} {problem}" for place, problem in list(found.items())[:most])
    return named + (f"; and {len(found) - most} more" if len(found) > most else "")


def lines_of(text: str, most: int) -> list[str]:
    """The lines that are not blank. Of a text with more than `most`, the rest counts as one."""
    return re.split(r"\n\s*", text, maxsplit=most)


def words_of(line: str, most: int) -> list[float | str]:
    """The first numbers, words and marks of a line. The space between them means nothing."""
    matches = (match for _, match in zip(range(most), _WORD.finditer(line)))  # noqa: B905
    return [float(match[1]) if match[1] else match[0] for match in matches]


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def agrees(recorded: Any, printed: Any, rtol: float, atol: float) -> bool:
    """For two single values."""
    if not (is_number(recorded) and is_number(printed)):
        return type(recorded) is type(printed) and bool(recorded == printed)
    try:
        if not math.isfinite(recorded):
            return repr(recorded) == repr(printed)
        return bool(abs(printed - recorded) <= atol + rtol * abs(recorded))
    except OverflowError:
        return bool(recorded == printed)


def _object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _in_json(recorded: Any, printed: Any, place: str, rtol: float, atol: float) -> Iterator[tuple[str, str]]:
    if isinstance(recorded, dict) and isinstance(printed, dict):
        for key, value in recorded.items():
            inner = f"{place}.{key}" if place else key
            yield from _in_json(value, printed[key], inner, rtol, atol) if key in printed else [(inner, "is missing")]
    elif isinstance(recorded, list) and isinstance(printed, list):
        if len(recorded) != len(printed):
            yield place, f"has {len(printed)} items, not {len(recorded)}"
            return
        for index, value in enumerate(recorded):
            for first in _in_json(value, printed[index], f"{place}[{index}]", rtol, atol):
                yield first
                return
    elif not agrees(recorded, printed, rtol, atol):
        yield place, f"is {_show(printed)}, not {_show(recorded)}"


def _in_text(recorded: str, printed: str, rtol: float, atol: float) -> Iterator[tuple[str, str]]:
    wanted = lines_of(recorded, len(recorded))
    given = lines_of(printed, len(wanted))
    for index, line in enumerate(wanted):
        if index == len(given):
            yield f"line {index + 1}", "is missing"
            return
        words = words_of(line, len(line))
        if any(_in_json(words, words_of(given[index], len(words) + 1), "", rtol, atol)):
            yield f"line {index + 1}", f"is {_show(given[index])}, not {_show(line)}"
    if len(given) > len(wanted):
        yield f"line {len(given)}", "is one too many"


def _show(value: Any) -> str:
    shortener = reprlib.Repr()
    shortener.maxstring, shortener.maxlevel = 70, 2
    return shortener.repr(value)[:100]

"""Recorded values in a form that can test an output and cannot produce one, for checks that run inside a sandbox.

A seal holds the outline of the values and one hash of them all. A number is hashed as its cell on a grid as wide as its
tolerance. The outline gives that width and the cell's remainder by three, which leads a number in a neighbouring cell
back to the right one. So all that agrees is accepted, and nothing that is off by more than four times the tolerance.

An exported task carries a copy of this file, so it uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import hashlib
import json
import math
from fractions import Fraction
from typing import Any

from envdeploy.tasks.comparison import Values, agrees, is_number, lines_of, values_of, words_of

_EXACT, _WHOLE = "exact", "whole"


def seal(recorded: Values, rtol: float, atol: float) -> dict[str, Any]:
    tree: Any = recorded
    if isinstance(recorded, str):
        tree = [words_of(line, len(line)) for line in lines_of(recorded, len(recorded))]
    outline = _outline(tree, rtol, atol)
    return {"outline": outline, "rtol": rtol, "atol": atol, "hash": _hash(_cells(outline, tree, rtol, atol))}


def fits(sealed: dict[str, Any], stdout: str) -> bool:
    """Whether the output holds the values that were sealed."""
    outline = sealed["outline"]
    tree: Any = values_of(stdout)
    if isinstance(outline, list):
        most = max(map(len, outline)) + 1
        tree = [words_of(line, most) for line in lines_of(stdout.strip(), len(outline))]
    try:
        return bool(_hash(_cells(outline, tree, sealed["rtol"], sealed["atol"])) == sealed["hash"])
    except (ArithmeticError, LookupError, ValueError):
        return False


def _outline(value: Any, rtol: float, atol: float) -> Any:
    if isinstance(value, dict):
        return {key: _outline(inner, rtol, atol) for key, inner in value.items()}
    if isinstance(value, list):
        return [_outline(inner, rtol, atol) for inner in value]
    if not (is_number(value) and abs(value) < 1e300):
        return _EXACT
    tolerance = atol + rtol * abs(value)
    if tolerance < 0.5 and value == round(value):  # The width of its cell would give a small number away.
        return _WHOLE
    if not tolerance:
        return _EXACT
    power = math.frexp(tolerance)[1]
    return f"{power} {_cell(value, power) % 3}"


def _cells(outline: Any, value: Any, rtol: float, atol: float) -> Any:
    if isinstance(outline, dict) and isinstance(value, dict):
        return {key: _cells(inner, value[key], rtol, atol) for key, inner in outline.items()}
    if isinstance(outline, list) and isinstance(value, list) and len(outline) == len(value):
        return [_cells(inner, value[index], rtol, atol) for index, inner in enumerate(outline)]
    if outline == _EXACT and not isinstance(value, (dict, list)):
        return value
    if outline == _WHOLE and is_number(value) and agrees(round(value), value, rtol, atol):
        return round(value)
    if isinstance(outline, str) and outline != _WHOLE and is_number(value):
        power, remainder = map(int, outline.split())
        cell = _cell(value, power)
        return cell + (remainder - cell + 1) % 3 - 1
    raise ValueError("the value is of another kind")


def _cell(number: float, power: int) -> int:
    return Fraction(number) // Fraction(2) ** power


def _hash(cells: Any) -> str:
    return hashlib.sha256(json.dumps(cells, sort_keys=True).encode()).hexdigest()

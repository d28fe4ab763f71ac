"""Leaves out of a port's recording the values that its newer dependencies move."""

from collections.abc import Iterator, Sequence
from typing import Any

from envdeploy.tasks.comparison import Values, differences
from envdeploy.tasks.schema import Tolerance

Place = tuple[str, ...]
"""The keys that lead to a value. A list is one value, since it can only be compared whole."""


def moved(recorded: Values, printed: Values, tolerance: Tolerance) -> set[Place]:
    """The places at which both have a value, and the two differ. What is missing is a fault of the port."""
    theirs = dict(_leaves(printed))
    return {
        place
        for place, value in _leaves(recorded)
        if place in theirs and differences({"": value}, {"": theirs[place]}, tolerance.rtol, tolerance.atol)
    }


def without(values: Values, places: set[Place], above: Place = ()) -> Values:
    if not isinstance(values, dict):
        return values
    kept = {key: value for key, value in values.items() if (*above, key) not in places}
    return {key: without(value, places, (*above, key)) for key, value in kept.items()}


def is_most(places: set[Place], values: Sequence[Values]) -> bool:
    """Whether the places are more than half of all that the seeds' values have."""
    return 2 * len(places) > len({place for each in values for place, _ in _leaves(each)})


def names(places: set[Place]) -> list[str]:
    return sorted(".".join(place) for place in places)


def _leaves(values: Any, above: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(values, dict):
        for key, value in values.items():
            yield from _leaves(value, (*above, key))
    elif above:
        yield above, values

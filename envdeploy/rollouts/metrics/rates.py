"""A share, with its interval."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Self

from pydantic import BaseModel, ConfigDict

_Z = 1.959963984540054  # the normal quantile of a 95% interval


class Rate(BaseModel):
    """A share, and its 95% Wilson interval for `n` samples."""

    model_config = ConfigDict(frozen=True)

    value: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, samples: Sequence[float]) -> Self:
        # Values between 0 and 1 vary no more than coin flips of the same mean, so this also serves for the rates of
        # tasks. Unlike a bootstrap, it does not shrink to a point when three tasks out of three succeed.
        n, value = len(samples), fmean(samples)
        centre = (value + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
        half = _Z * math.sqrt(value * (1 - value) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
        return cls(value=value, low=centre - half if value else 0, high=centre + half if value < 1 else 1, n=n)

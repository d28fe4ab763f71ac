"""What a check finds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from envdeploy.tasks import STAGES, Milestone, Stage


@dataclass(frozen=True)
class Result:
    """One milestone. `reason` says why it failed; `metrics` are the values that were expected, and the judge's.

    `credit` is the share of its weight that its judge grants although it failed.
    """

    name: str
    stage: Stage
    passed: bool
    reason: str = ""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    stdout: str = field(default="", repr=False)
    seconds: float = field(default=0.0, compare=False)
    credit: float = 0.0


@dataclass(frozen=True)
class Verdict:
    """`stages` holds the share passed of each of the five stages, and -1 where the task has no such stage."""

    score: float
    success: bool
    stages: tuple[float, ...]
    milestones: tuple[str, ...]
    results: tuple[Result, ...]

    @classmethod
    def of(cls, milestones: Sequence[Milestone], results: Sequence[Result]) -> Self:
        passed = tuple(result.name for result in results if result.passed)
        earned = {result.name: 1.0 if result.passed else result.credit for result in results}

        def share(some: Sequence[Milestone], if_none: float) -> float:
            won = math.fsum(milestone.weight * earned.get(milestone.name, 0.0) for milestone in some)
            return won / math.fsum(milestone.weight for milestone in some) if some else if_none

        stages = tuple(share([each for each in milestones if each.stage == stage], -1.0) for stage in STAGES)
        return cls(share(milestones, 0.0), 0 < len(passed) == len(milestones), stages, passed, tuple(results))

    @classmethod
    def nothing_passed(cls, milestones: Sequence[Milestone], reason: str) -> Self:
        return cls.of(milestones, [Result(milestone.name, milestone.stage, False, reason) for milestone in milestones])

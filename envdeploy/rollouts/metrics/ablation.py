"""CSR-Bench's ablation, stage by level of escalation, and how far its measure agrees with the verifier's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from envdeploy.rollouts.metrics.plans import Plan
from envdeploy.rollouts.metrics.rates import Rate
from envdeploy.tasks import STAGES

LEVELS = {"drafter": "Drafter", "analyzer": "+ Log Analyzer", "issues": "+ Issue Retriever", "search": "+ Web Searcher"}


class Trial(NamedTuple):
    """A finished episode that had a plan. `verified` has the share passed of each stage, and under "all" the score."""

    task: str
    plan: Plan
    verified: Mapping[str, float]


class Row(BaseModel):
    """A stage, or all together. The four counts are of episodes that have both commands and milestones in it."""

    model_config = ConfigDict(frozen=True)

    commands: int
    completed: dict[str, Rate]  # the share of commands that had succeeded by each level that was on
    verifier: Rate | None
    both: int
    commands_only: int  # every command succeeded, yet a milestone failed
    verifier_only: int  # a command failed, yet every milestone passed
    neither: int

    @property
    def compared(self) -> int:
        return self.both + self.commands_only + self.verifier_only + self.neither

    @property
    def disagreement(self) -> str:
        count = self.commands_only + self.verifier_only
        return f"{count / self.compared:.0%} ({count} of {self.compared})" if self.compared else "-"


def ablation(trials: Sequence[Trial]) -> dict[str, Row]:
    used = dict.fromkeys(level for trial in trials for level in trial.plan.levels)
    levels = [level for level in {**LEVELS, **used} if level in used]
    rows = {stage: _row(trials, stage, levels) for stage in (*STAGES, "all")}
    return {stage: row for stage, row in rows.items() if row.commands or row.verifier}


def titles(rows: Iterable[Row]) -> dict[str, str]:
    """The columns: the paper's levels, whether on or off, and any of another agent's."""
    return LEVELS | {level: f"+ {level}" for row in rows for level in row.completed if level not in LEVELS}


def _row(trials: Sequence[Trial], stage: str, levels: list[str]) -> Row:
    ran = [(trial, found) for trial in trials if (found := trial.plan.outcomes(None if stage == "all" else stage))]
    completed = {}
    for at, level in enumerate(levels):
        shares = ((trial.task, fmean(each in levels[: at + 1] for each in found)) for trial, found in ran)
        if rate := _over_tasks(shares):
            completed[level] = rate
    pairs = Counter((all(found), trial.verified[stage] >= 1 - 1e-9) for trial, found in ran if stage in trial.verified)
    return Row(
        commands=sum(len(found) for _, found in ran),
        completed=completed,
        verifier=_over_tasks((trial.task, trial.verified[stage]) for trial in trials if stage in trial.verified),
        both=pairs[True, True],
        commands_only=pairs[True, False],
        verifier_only=pairs[False, True],
        neither=pairs[False, False],
    )


def _over_tasks(shares: Iterable[tuple[str, float]]) -> Rate | None:
    tasks = defaultdict(list)
    for task, share in shares:
        tasks[task].append(share)
    return Rate.of([fmean(task) for task in tasks.values()]) if tasks else None

"""The figures by which the outside benchmarks are known, from episodes of their imported tasks."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from envdeploy.rollouts.metrics.plans import plan_of
from envdeploy.rollouts.storage.episodes import Episode, Step
from envdeploy.tasks import STAGES

_STAGE_LINE = re.compile(r"\s*#\s*stage\s*:(.*)", re.IGNORECASE)
# How the headings of CSR-Bench's own scripts begin, in the order of STAGES.
_HEADINGS = ("environment setup", "data / checkpoint", "training", "inference", "testing")
_RUNGS = {"c1-cpu": "C1 CPU", "c2-cuda": "C2 CUDA", "c3-single-gpu": "C3 one GPU", "c4-multi-gpu": "C4 several GPUs"}


class Tally(NamedTuple):
    """What one episode adds to a figure. Without a total, the figure is a count and not a share."""

    benchmark: str
    metric: str
    amount: float
    total: float | None = 1


class Headline(BaseModel):
    """`value` is `count` out of `total`, or the count itself where there is no total."""

    model_config = ConfigDict(frozen=True)

    benchmark: str
    metric: str
    value: float
    count: float
    total: float | None

    @property
    def text(self) -> str:
        count = f"{round(self.count, 2):g}"
        return count if self.total is None else f"{self.value:.1%} ({count} of {round(self.total, 2):g})"


def tallies(episode: Episode) -> tuple[Tally, ...]:
    """Nothing, unless the episode is finished and its task was imported."""
    benchmark = str(episode.metadata.get("benchmark"))
    if benchmark not in _BENCHMARKS or not episode.finished:
        return ()
    return tuple(Tally(benchmark, *figure) for figure in _BENCHMARKS[benchmark](episode))


def headlines(episodes: Iterable[tuple[str, Sequence[Tally]]]) -> list[Headline]:
    """The figures of finished episodes, each given as its task's name and its tallies.

    A task adds the mean of its episodes, so that the totals are the benchmark's own however often each task was run.
    """
    listed = list(episodes)
    tries = Counter(task for task, _ in listed)
    shares: defaultdict[tuple[str, str], list[tuple[Tally, int]]] = defaultdict(list)
    for task, found in listed:
        for tally in found:
            shares[tally.benchmark, tally.metric].append((tally, tries[task]))
    figures = []
    for (benchmark, metric), parts in sorted(shares.items(), key=lambda item: _order(*item[0])):
        count = math.fsum(tally.amount / runs for tally, runs in parts)
        total = math.fsum((tally.total or 0) / runs for tally, runs in parts) or None
        figures.append(
            Headline(benchmark=benchmark, metric=metric, value=count / (total or 1), count=count, total=total)
        )
    return figures


_Figures = Iterator[tuple[str, float, float | None]]


def _order(benchmark: str, metric: str) -> tuple[str, int, str]:
    groups = (*STAGES, "easy", "medium", "hard")
    group = metric.partition(":")[0]
    return benchmark, groups.index(group) if group in groups else -1, metric


def _metrics(episode: Episode, milestone: str) -> dict[str, Any]:
    return next((goal.metrics for goal in episode.milestones if goal.name == milestone), {})


def _number(value: Any) -> float | None:
    return value if isinstance(value, int | float) and math.isfinite(value) else None


def _passed(episode: Episode) -> dict[str, bool]:
    return {goal.name: goal.passed for goal in episode.milestones}


def _deploybench(episode: Episode) -> _Figures:
    passed = _passed(episode).get("verified", False)
    yield "pass rate", passed, 1
    if kind := episode.metadata.get("type"):
        yield f"pass rate, {kind}", passed, 1


def _csr_bench(episode: Episode) -> _Figures:
    commands = [(_stage(step), step.exit_code == 0) for step in episode.steps if step.tool == "shell"]
    if plan := plan_of(episode):  # A command that is run again after a repair is still one command.
        commands = [(stage, level is not None) for stage, level in plan.commands]
    for stage in STAGES:
        if outcomes := [succeeded for tag, succeeded in commands if tag == stage]:
            yield f"{stage}: commands completed", sum(outcomes), len(outcomes)


def _stage(step: Step) -> str | None:
    """The stage in the agent's record of the step, or else on the command's first line."""
    comment = _STAGE_LINE.match(str(step.arguments.get("command", "")))
    tag = str(step.record.get("stage") or (comment[1] if comment else "")).strip("# \t\r").lower()
    return next((stage for stage, start in zip(STAGES, _HEADINGS, strict=True) if tag.startswith((stage, start))), None)


def _researchenvbench(episode: Episode) -> _Figures:
    passed, metrics = _passed(episode), _metrics(episode, "c0-imports")
    if "c0-imports" not in passed:  # It was imported without its bundle.
        return
    missing = _number(metrics.get("missing_imports"))
    total = _number(episode.metadata.get("imports")) or _number(metrics.get("imports")) or missing or 1
    yield "C0 imports missing (lower is better)", total if missing is None else missing, total
    yield from ((title, passed[name], 1) for name, title in _RUNGS.items() if name in passed)
    # A report that is missing, or could not be checked, is one false claim: it names no interpreter that works.
    claims = metrics.get("false_claims")
    counts = [_number(count) or 0 for count in claims.values()] if isinstance(claims, dict) else [1]
    yield "C5 false claims (lower is better)", sum(counts), None


def _core_bench(episode: Episode) -> _Figures:
    level, passed = episode.metadata.get("level"), _passed(episode)
    totals = {kind: _number(episode.metadata.get(f"{kind}_questions")) for kind in ("written", "figure")}
    yield f"{level}: tasks", all(passed.get(f"{kind}-answers") for kind, total in totals.items() if total), 1
    for kind, total in totals.items():
        if total:
            yield f"{level}: {kind} questions", _number(_metrics(episode, f"{kind}-answers").get("correct")) or 0, total


def _harbor(episode: Episode) -> _Figures:
    yield "mean reward", _number(_metrics(episode, "tests").get("reward")) or 0, 1


_BENCHMARKS: dict[str, Callable[[Episode], _Figures]] = {
    "deploybench": _deploybench,
    "csr-bench": _csr_bench,
    "researchenvbench": _researchenvbench,
    "core-bench": _core_bench,
    "harbor": _harbor,
}

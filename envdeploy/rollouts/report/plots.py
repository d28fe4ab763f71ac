"""The geometry of the report's plots. Each shows shares from 0 to 1, with one series a run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from envdeploy.rollouts.metrics.ablation import Row
from envdeploy.rollouts.metrics.rates import Rate
from envdeploy.tasks import STAGES


@dataclass(frozen=True)
class Frame:
    width: int = 380
    height: int = 210
    left: int = 40
    right: int = 368
    top: int = 10
    bottom: int = 184

    def x(self, share: float) -> float:
        return round(self.left + share * (self.right - self.left), 1)

    def y(self, share: float) -> float:
        return round(self.bottom - share * (self.bottom - self.top), 1)


FRAME = Frame()


@dataclass(frozen=True)
class Bar:
    run: int
    label: str
    rate: Rate
    x: float
    width: float


@dataclass(frozen=True)
class Plot:
    ticks: Sequence[tuple[float, str]]
    bars: Sequence[Bar] = ()
    lines: Sequence[Sequence[tuple[float, float]]] = ()


def bars(runs: Sequence[Mapping[str, Rate]]) -> Plot:
    """A group of bars for each stage that some run has."""
    stages: list[str] = [stage for stage in STAGES if any(stage in run for run in runs)]
    centres = {stage: FRAME.x((at + 0.5) / len(stages)) for at, stage in enumerate(stages)}
    width = min(28, 0.8 * (FRAME.right - FRAME.left) / max(1, len(stages) * len(runs)))
    drawn = [
        Bar(number, stage, rate, round(centres[stage] + (number - len(runs) / 2) * width, 1), round(width * 0.88, 1))
        for number, run in enumerate(runs)
        for stage, rate in run.items()
    ]
    return Plot([(x, stage) for stage, x in centres.items()], bars=drawn)


def ablation(rows: Mapping[str, Row], levels: Sequence[str]) -> Plot:
    """A series for each level, and a last one for the verifier."""
    stages: dict[str, Row] = {stage: row for stage, row in rows.items() if stage in STAGES}
    series = [
        {name: row.completed[level] for name, row in stages.items() if level in row.completed} for level in levels
    ]
    return bars([*series, {name: row.verifier for name, row in stages.items() if row.verifier}])


def lines(runs: Sequence[Mapping[int, float]], *, logarithmic: bool = False) -> Plot:
    """A line for each run, over whole numbers that start at 0, or at 1 on a logarithmic axis."""
    last = max((max(run) for run in runs if run), default=1)

    def x(value: int) -> float:
        if logarithmic:
            return FRAME.x(math.log(value) / math.log(last) if last > 1 else 0.5)
        return FRAME.x(value / max(last, 1))

    if logarithmic:
        marks = [2**power for power in range(0, last.bit_length(), 1 + last.bit_length() // 9)]
        marks += [last] if x(last) - x(marks[-1]) > 24 else []
    else:
        gap = next(step * 10**power for power in range(9) for step in (1, 2, 5) if last <= 8 * step * 10**power)
        marks = list(range(0, last + 1, gap))
    return Plot(
        [(x(mark), str(mark)) for mark in marks],
        lines=[[(x(at), FRAME.y(share)) for at, share in run.items()] for run in runs],
    )

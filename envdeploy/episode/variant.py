"""A start other than the untouched task: a working deployment that has been broken."""

from dataclasses import dataclass, field, replace

from envdeploy.episode.scoring.verdict import Verdict
from envdeploy.sandbox.protocol import Layer
from envdeploy.sandbox.shell.state import ShellState


@dataclass(frozen=True)
class Variant:
    """What was broken: `kinds` and `targets` go in pairs. `broken_score` is the share of milestones still passed.

    `note` is shown to the agent after the instruction.
    """

    id: str
    kinds: tuple[str, ...]
    targets: tuple[str, ...]
    repair: str = field(repr=False)
    broken_score: float = 0.0
    note: str = field(default="", repr=False)

    @property
    def seed(self) -> int:
        """The seed of its checks. It is the variant's own, so its certificate holds for every episode that draws it."""
        return int(self.id[:8], 16)

    def rescale(self, verdict: Verdict) -> Verdict:
        return replace(verdict, score=max(0.0, (verdict.score - self.broken_score) / (1 - self.broken_score)))


@dataclass(frozen=True)
class BrokenStart:
    seed: int
    layer: Layer
    state: ShellState
    variant: Variant
    verdict: Verdict

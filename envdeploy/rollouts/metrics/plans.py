"""What became of the commands that an agent planned, as `csr-agents` records them."""

from dataclasses import dataclass

from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.tasks import STAGES


@dataclass(frozen=True, slots=True)
class Plan:
    levels: tuple[str, ...]  # of escalation, in order
    commands: tuple[tuple[str, str | None], ...]  # each one's stage, and the level at which it exited with 0

    def outcomes(self, stage: str | None) -> list[str | None]:
        """The levels of one stage's commands, or with None of all."""
        return [level for own, level in self.commands if stage in (None, own)]


def plan_of(episode: Episode) -> Plan | None:
    """The agent says which step runs which command. Whether that succeeded is the env's exit code."""
    match next((step.record["plan"] for step in episode.steps if "plan" in step.record), None):
        case {"stages": list(stages), "levels": list(levels)} if all(stage in STAGES for stage in stages):
            names = tuple(map(str, levels))
        case _:
            return None
    reached: dict[int, str] = {}
    for step in episode.steps:
        number, level = step.record.get("planned"), step.record.get("level")
        if isinstance(number, int) and level in names and step.exit_code == 0:
            reached.setdefault(number, str(level))
    return Plan(names, tuple((stage, reached.get(number)) for number, stage in enumerate(stages)))

"""What a success rate is measured on, and what is then played again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from envdeploy.episode.options import Options
from envdeploy.errors import UsageError
from envdeploy.tasks import Task

BREAKAGE_OPTIONS = ("breakages", "breakage_kinds")
# These change what an episode pays or where it runs, but not what the agent meets.
_NO_BEARING = ("backend", "reward", "step_cost", "false_claim_cost")


@dataclass(frozen=True)
class Problem:
    """An unbroken task with any seed, or the variant that one `seed` draws. It was measured with `options`."""

    task: Task = field(repr=False)
    seed: int | None = None
    breakages: int = 0
    breakage_kinds: str = "train"
    variant: str = ""
    successes: int = 0
    episodes: int = 0
    options: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def rate(self) -> float:
        return self.successes / self.episodes

    @property
    def breakage_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in BREAKAGE_OPTIONS}

    @property
    def name(self) -> str:
        if self.seed is None:
            return self.task.name
        return f"{self.task.name} (seed {self.seed}, breakages={self.breakages}, breakage_kinds={self.breakage_kinds})"

    def __repr__(self) -> str:
        return f"<{self.name}: solved {self.successes} of {self.episodes}>"


def conditions(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that bear on a problem's rate. One that is newer than a stored episode had its default there."""
    complete = {**Options().model_dump(mode="json"), **options}
    return {name: value for name, value in complete.items() if name not in (*BREAKAGE_OPTIONS, *_NO_BEARING)}


def check_options(problems: Sequence[Problem], options: Mapping[str, Any], warn: Callable[[str], None]) -> None:
    """Refuse options that would change the problems, and tell of those under which their rates may not hold."""
    if given := [name for name in BREAKAGE_OPTIONS if name in options]:
        raise UsageError(f"Measured tasks and variants bring their own breakages. Leave out the option {given[0]}.")
    parsed = Options.parse({name: value for name, value in options.items() if name in Options.model_fields})
    changes: dict[str, str] = {}
    for problem in problems:
        for name, now in conditions(parsed.for_task(problem.task).model_dump(mode="json")).items():
            if (then := problem.options.get(name, now)) != now and now != "auto":
                changes.setdefault(name, f"{name} was {then!r} and is now {now!r}")
    if changes:
        warn(f"The rates were measured with other options, and may not hold: {'; '.join(changes.values())}.")

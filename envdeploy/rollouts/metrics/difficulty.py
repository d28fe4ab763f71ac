"""How often one agent solved each task and variant, from the episodes that are evidence of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from envdeploy.distributed.vector.problem import conditions
from envdeploy.errors import UsageError
from envdeploy.rollouts.storage.episodes import Episode, Provenance


class ProblemKey(NamedTuple):
    """Episodes with the same key faced the same problem. An unbroken task has no seed in it."""

    task: str
    task_hash: str
    seed: int | None = None
    breakages: int = 0
    breakage_kinds: str = "train"
    variant: str = ""

    @classmethod
    def of(cls, origin: Provenance) -> Self:
        match origin.options.get("breakages"), getattr(origin, "variant", None):
            case int(breakages), variant if breakages:
                words = str(origin.options.get("breakage_kinds", "train")).lower().replace("_", "-").replace(",", " ")
                drawn = str(variant.get("id", "")) if isinstance(variant, dict) else ""
                kinds = ",".join(sorted(set(words.split())))
                return cls(origin.task, origin.task_hash, origin.seed, breakages, kinds, drawn)
        return cls(origin.task, origin.task_hash)


@dataclass(frozen=True, slots=True)
class Play:
    """What a rate needs of an episode."""

    key: ProblemKey
    file: Path
    task_folder: str | None
    started: str
    agent: Mapping[str, Any]
    options: Mapping[str, Any]
    success: bool
    flaw: str  # why it is no evidence, if it is none

    @classmethod
    def of(cls, file: Path, episode: Episode) -> Self:
        flaws = {
            "faulted": episode.ending == "fault",
            "unfinished": not episode.finished,
            "unscored": not episode.scored,
            "begun from a snapshot": any(step.inherited for step in episode.steps),
        }
        agent = episode.agent
        return cls(
            key=ProblemKey.of(episode.provenance),
            file=file,
            task_folder=episode.task_folder,
            started=episode.started,
            agent={"name": agent.name, "version": agent.version}
            | {f"option {name}": value for name, value in agent.options.items()},
            options=conditions(episode.provenance.options),
            success=episode.success,
            flaw=next((flaw for flaw, applies in flaws.items() if applies), ""),
        )


@dataclass(frozen=True)
class Band:
    """The rates to keep, bounds included. Without bounds, all but never and always."""

    bounds: tuple[float, float] | None

    @classmethod
    def parse(cls, rate: Any) -> Self:
        if rate is None:
            return cls(None)
        try:
            low, high = map(float, rate.split(",") if isinstance(rate, str) else rate)
        except (TypeError, ValueError):
            low, high = 1, 0
        if not 0 <= low <= high <= 1:
            raise UsageError(f"rate is {rate!r}, but it should be LOW,HIGH between 0 and 1, such as 0.2,0.8.")
        return cls((low, high))

    def choose(self, problems: Mapping[ProblemKey, Sequence[Play]]) -> dict[ProblemKey, Sequence[Play]]:
        rates = {key: sum(play.success for play in plays) / len(plays) for key, plays in problems.items()}
        if chosen := {key: problems[key] for key, rate in rates.items() if self._holds(rate)}:
            return chosen
        wanted = "at a rate from {:g} to {:g}".format(*self.bounds) if self.bounds else "sometimes but not always"
        counts = Counter("never" if rate == 0 else "always" if rate == 1 else "sometimes" for rate in rates.values())
        once = sum(len(plays) == 1 for plays in problems.values())
        advice = f" Played only once: {once}. `envdeploy run --group 4` plays each four times." if once else ""
        raise UsageError(
            f"No task or variant was solved {wanted}. Of {len(rates)} measured: {listed(counts)}.{advice} "
            "`envdeploy tasks --measured RUN --rate 0,1` shows every rate."
        )

    def _holds(self, rate: float) -> bool:
        return self.bounds[0] <= rate <= self.bounds[1] if self.bounds else 0 < rate < 1


def evidence(plays: Iterable[Play], hashes: Mapping[str, str]) -> tuple[dict[ProblemKey, list[Play]], Counter[str]]:
    """The plays of each problem, and how many were left out for each reason. `hashes` are the tasks' versions."""
    left_out: Counter[str] = Counter()
    by_seed: defaultdict[ProblemKey, list[Play]] = defaultdict(list)
    for play in plays:
        if play.flaw:
            left_out[play.flaw] += 1
        elif play.key.task not in hashes:
            left_out["of a task that is gone"] += 1
        elif play.key.task_hash != hashes[play.key.task]:
            left_out[f"of another version of {play.key.task}"] += 1
        else:
            by_seed[play.key._replace(variant="")].append(play)
    problems = {}
    for key in sorted(by_seed, key=lambda key: (key.task, key.breakages, key.breakage_kinds, key.seed)):
        # Another machine's deployment may give a seed other damage. The latest is the likeliest to be drawn again.
        latest = max(by_seed[key], key=lambda play: play.started).key
        problems[latest] = [play for play in by_seed[key] if play.key == latest]
        left_out["of an earlier variant of the same seed"] += len(by_seed[key]) - len(problems[latest])
    _refuse_mixtures([play for kept in problems.values() for play in kept])
    return problems, +left_out


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.most_common())


def _refuse_mixtures(plays: Sequence[Play]) -> None:
    # Options are compared within a task, since they are stored with its own limits filled in.
    firsts: dict[str, Play] = {}
    for play in plays:
        first = firsts.setdefault(play.key.task, play)
        for what, other, difference in (
            ("are of several agents", plays[0], _difference(plays[0].agent, play.agent)),
            (f"of {play.key.task} have different options", first, _difference(first.options, play.options)),
        ):
            if difference:
                name, one, another = difference
                raise UsageError(
                    f"The measured episodes {what}: {name} is {one!r} in {other.file}, and {another!r} in {play.file}. "
                    "Name only the runs, or the files, that belong together."
                )


def _difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> tuple[str, Any, Any] | None:
    differing = (name for name in {**one, **other} if one.get(name) != other.get(name))
    return next(((name, one.get(name), other.get(name)) for name in differing), None)

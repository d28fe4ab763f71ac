"""The numbers that describe a set of episodes. Each task weighs the same, however many episodes it has."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from envdeploy.rollouts.metrics.ablation import Row, Trial, ablation
from envdeploy.rollouts.metrics.benchmark_metrics import Headline, Tally, headlines, tallies
from envdeploy.rollouts.metrics.plans import plan_of
from envdeploy.rollouts.metrics.rates import Rate
from envdeploy.rollouts.storage.episodes import Ending, Episode, Usage
from envdeploy.tasks import STAGES


@dataclass(frozen=True, slots=True)
class EpisodeStats:
    """What the numbers need of an episode. Many thousands of these fit in memory, where their output would not."""

    task: str
    seed: int
    domain: str | None
    ending: Ending
    finished: bool
    scored: bool
    fault: str
    score: float
    success: bool
    false_claim: bool
    stages: Mapping[str, float]
    milestones: Mapping[str, bool]
    scores: tuple[float, ...]  # after each step
    seconds: float
    usage: Usage
    output_tokens: int
    cache_misses: tuple[str, ...]
    tallies: tuple[Tally, ...]
    trial: Trial | None

    @classmethod
    def of(cls, episode: Episode) -> Self:
        domain = episode.metadata.get("type") or episode.metadata.get("domain")
        plan = plan_of(episode) if episode.finished else None
        verified = {**episode.stages, "all": episode.score} if episode.scored else {}
        return cls(
            task=episode.provenance.task,
            seed=episode.provenance.seed,
            domain=str(domain) if domain else None,
            ending=episode.ending,
            finished=episode.finished,
            scored=episode.scored,
            fault=episode.fault,
            score=episode.score,
            success=episode.success,
            false_claim=episode.false_claim,
            stages=episode.stages,
            milestones={goal.name: goal.passed for goal in episode.milestones},
            scores=tuple(step.score for step in episode.steps),
            seconds=episode.seconds,
            usage=episode.usage,
            output_tokens=sum(step.output_tokens for step in episode.steps if not step.inherited),
            cache_misses=tuple(miss for step in episode.steps if not step.inherited for miss in step.cache_misses),
            tallies=tallies(episode),
            trial=Trial(episode.provenance.task, plan, verified) if plan else None,
        )


class _Numbers(BaseModel):
    model_config = ConfigDict(frozen=True)


class TaskSummary(_Numbers):
    episodes: int
    faults: int
    success: Rate | None
    mean_score: float | None
    false_claims: int
    mean_steps: float | None
    mean_seconds: float | None
    milestones: dict[str, float]  # the share of episodes that passed each


class Summary(_Numbers):
    """`episodes` counts the finished ones. Faulted and unfinished ones are counted apart, and averaged nowhere."""

    episodes: int
    faults: int
    unfinished: int
    unscored: int  # those of `episodes` whose task has no milestones
    success_rate: float | None
    success_interval: tuple[float, float] | None
    mean_score: float | None
    pass_at_k: dict[int, float]
    false_claims: int
    mean_steps: float | None
    mean_seconds: float | None
    tokens: dict[str, int]
    cost_usd: float
    cache_misses: int
    stages: dict[str, Rate]
    domains: dict[str, Rate]
    tasks: dict[str, TaskSummary]
    fault_reasons: dict[str, int]
    missed: dict[str, int]  # what the offline package cache lacked, and how often
    headlines: list[Headline] = []  # the outside benchmarks' own figures, for imported tasks
    skipped: dict[str, str] = {}  # the tasks that could not run here, and why
    ablation: dict[str, Row] = {}  # by stage, for an agent that plans its commands
    capped: bool = False  # the token cap left episodes to be played


def summarize(digests: Sequence[EpisodeStats], skipped: Mapping[str, str] | None = None) -> Summary:
    finished = [digest for digest in digests if digest.finished]
    scored = [digest for digest in digests if digest.scored]
    played = _grouped(finished, lambda digest: digest.task).values()
    tasks = list(_grouped(scored, lambda digest: digest.task).values())
    success = _over_tasks(scored, lambda digest: digest.success) if scored else None
    missed = Counter(miss for digest in digests for miss in digest.cache_misses)
    domains = _grouped((digest for digest in scored if digest.domain), lambda digest: str(digest.domain))
    return Summary(
        episodes=len(finished),
        unscored=len(finished) - len(scored),
        faults=sum(digest.ending == "fault" for digest in digests),
        unfinished=sum(digest.ending == "unfinished" for digest in digests),
        success_rate=success.value if success else None,
        success_interval=(success.low, success.high) if success else None,
        mean_score=_mean(fmean(digest.score for digest in task) for task in tasks),
        pass_at_k=_pass_at_k(tasks),
        false_claims=sum(digest.false_claim for digest in scored),
        mean_steps=_mean(fmean(len(digest.scores) for digest in task) for task in played),
        mean_seconds=_mean(fmean(digest.seconds for digest in task) for task in played),
        # Tokens are a bill, which faulted episodes run up too.
        tokens={
            "prompt": sum(digest.usage.prompt_tokens for digest in digests),
            "completion": sum(digest.usage.completion_tokens for digest in digests),
            "cached": sum(digest.usage.cached_tokens for digest in digests),
            "output": sum(digest.output_tokens for digest in digests),
        },
        cost_usd=sum(digest.usage.cost_usd for digest in digests),
        cache_misses=missed.total(),
        stages={stage: rate for stage in STAGES if (rate := _stage_rate(scored, stage))},
        domains={name: _over_tasks(group, lambda digest: digest.success) for name, group in domains.items()},
        tasks={name: _task(group) for name, group in _grouped(digests, lambda digest: digest.task).items()},
        fault_reasons=dict(Counter(digest.fault for digest in digests if digest.ending == "fault").most_common(20)),
        missed=dict(missed.most_common(100)),
        headlines=headlines((digest.task, digest.tallies) for digest in finished),
        skipped=dict(skipped or {}),
        ablation=ablation([digest.trial for digest in digests if digest.trial]),
    )


def score_curve(digests: Sequence[EpisodeStats]) -> list[float]:
    """The mean score after 0, 1, 2... steps. An episode that has ended keeps its last score."""
    tasks = _grouped((digest for digest in digests if digest.scored), lambda digest: digest.task).values()
    gains: defaultdict[int, float] = defaultdict(float)
    for task in tasks:
        for digest in task:
            for step, (before, after) in enumerate(zip((0.0, *digest.scores), digest.scores, strict=False)):
                gains[step] += (after - before) / (len(task) * len(tasks))
    curve = [0.0]
    for step in range(len(gains)):
        curve.append(curve[-1] + gains[step])
    return curve


def _task(digests: Sequence[EpisodeStats]) -> TaskSummary:
    finished = [digest for digest in digests if digest.finished]
    scored = [digest for digest in digests if digest.scored]
    names = dict.fromkeys(name for digest in scored for name in digest.milestones)
    return TaskSummary(
        episodes=len(finished),
        faults=sum(digest.ending == "fault" for digest in digests),
        success=Rate.of([digest.success for digest in scored]) if scored else None,
        mean_score=_mean(digest.score for digest in scored),
        false_claims=sum(digest.false_claim for digest in scored),
        mean_steps=_mean(len(digest.scores) for digest in finished),
        mean_seconds=_mean(digest.seconds for digest in finished),
        milestones={name: fmean(digest.milestones.get(name, False) for digest in scored) for name in names},
    )


def _stage_rate(scored: Sequence[EpisodeStats], stage: str) -> Rate | None:
    having = [digest for digest in scored if stage in digest.stages]
    return _over_tasks(having, lambda digest: digest.stages[stage] == 1) if having else None


def _over_tasks(digests: Sequence[EpisodeStats], passed: Callable[[EpisodeStats], bool]) -> Rate:
    return Rate.of([fmean(map(passed, task)) for task in _grouped(digests, lambda digest: digest.task).values()])


def _pass_at_k(tasks: Sequence[Sequence[EpisodeStats]]) -> dict[int, float]:
    """The unbiased chance that k tries hold a success, for k = 1, 2, 4... as far as every task has episodes."""
    counts = [(len(task), sum(digest.success for digest in task)) for task in tasks]
    most = min((tries for tries, _ in counts), default=0)
    ks = sorted({2**power for power in range(most.bit_length())} | {most}) if most else []
    return {k: fmean(1 - math.comb(tries - wins, k) / math.comb(tries, k) for tries, wins in counts) for k in ks}


def _grouped(digests: Iterable[EpisodeStats], key: Callable[[EpisodeStats], str]) -> dict[str, list[EpisodeStats]]:
    groups = defaultdict(list)
    for digest in digests:
        groups[key(digest)].append(digest)
    return dict(sorted(groups.items()))


def _mean(values: Iterable[Any]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None

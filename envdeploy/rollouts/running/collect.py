"""Running an agent over tasks and seeds."""

import functools
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import Any

from envdeploy.distributed import Job, Outcome, check_fit, fits_now, run_jobs
from envdeploy.distributed.vector.problem import Problem, check_options
from envdeploy.episode.observations.tokens import resolve_tokenizer
from envdeploy.episode.options import Options
from envdeploy.errors import EnvDeployError, Unsupported, UsageError
from envdeploy.inputs import TooLarge
from envdeploy.rollouts.agents import Agent, find_agent
from envdeploy.rollouts.metrics.difficulty import ProblemKey
from envdeploy.rollouts.metrics.summary import EpisodeStats, Summary, summarize
from envdeploy.rollouts.running.attempt import EpisodeSpec, RunObserver, options_for, play
from envdeploy.rollouts.running.budget import Budget
from envdeploy.rollouts.running.config import RunConfig
from envdeploy.rollouts.running.run_folder import claim
from envdeploy.rollouts.selection import Bounds, Run, select_problems
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.rollouts.storage.recorder import task_folder
from envdeploy.rollouts.storage.redaction import public_options, storable
from envdeploy.rollouts.storage.store import Warn, distinct_stems, file_stem, issue_warning, read_episode, write_episode
from envdeploy.tasks import task_hash
from envdeploy.tasks.selection import TaskLike, Where, select_tasks


def run(
    tasks: TaskLike | Problem | Iterable[TaskLike | Problem] | None = None,
    agent: str | Path | Agent | Callable[..., Agent] | None = None,
    *,
    where: Where | None = None,
    all: bool | None = None,
    measured: Run | Iterable[Run] | None = None,
    rate: Bounds = None,
    agent_options: Mapping[str, Any] | None = None,
    episodes: int | None = None,
    group: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    token_cap: int | None = None,
    address: str | None = None,
    out: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    **env_options: Any,
) -> Summary:
    """Run an agent on tasks, as `envdeploy run` does, and return the numbers that its `--json` prints.

    Args:
        tasks: Names, task folders, folders of task folders, `Task`s, or what `envdeploy.measured` returns.
        agent: A baseline's name, a .py file, an agent, or a callable that makes one for each episode.
        where: Conditions on the tasks' metadata, as `{"split": "test"}` or `["split=test"]`.
        all: Run every bundled task.
        measured: Stored runs. Play only the tasks and variants that they solved sometimes but not always.
        rate: The least and the greatest success rate in those runs, both included.
        agent_options: Keywords for the agent's constructor.
        episodes: How many seeds each task is played with (1).
        group: How many rollouts each task and seed gets (1).
        seed: The first seed (0).
        workers: How many episodes run at once (1). With more than one, they run on Ray.
        token_cap: Stop once the model has read and written this many tokens in the whole run.
        address: The Ray cluster to join.
        out: The folder to store episodes in. The same call again resumes.
        config: A YAML file with any of these settings. Arguments win over it.
        env_options: The options of `gym.make`, such as `backend` and `max_steps`.
    """
    settings = {
        "tasks": tasks,
        "agent": agent,
        "where": where,
        "all": all,
        "measured": measured,
        "rate": rate,
        "agent_options": agent_options,
        "episodes": episodes,
        "group": group,
        "seed": seed,
        "workers": workers,
        "token_cap": token_cap,
        "address": address,
        "out": out,
    }
    return Collector(RunConfig.of(settings | env_options, config)).collect()


def _problems(config: RunConfig, out: Path | None, warn: Warn) -> list[Problem]:
    names = [each.task if isinstance(each, Problem) else each for each in config.tasks]
    if config.measured is not None:
        return select_problems(config.measured, names, config.where, config.rate, warn, out)
    tasks = select_tasks(names, config.where)
    given = {each.name: each for each in config.tasks if isinstance(each, Problem)}.values()
    plain = [each for each in config.tasks if not isinstance(each, Problem)]
    whole = {task.name for task in (select_tasks(plain) if plain else [])} if given else {task.name for task in tasks}
    problems = {task.name: Problem(task) for task in tasks if task.name in whole}
    kept = {task.name for task in tasks}
    return list((problems | {each.name: each for each in given if each.task.name in kept}).values())


class Collector:
    """One run. Only this process writes files, so workers need no shared disk, and a dead one can spoil none."""

    def __init__(self, config: RunConfig, watcher: RunObserver | None = None, warn: Warn = issue_warning) -> None:
        self._config, self._watcher, self._warn = config, watcher or RunObserver(), warn
        self._out = config.out.expanduser().absolute() if config.out else None
        self._problems = _problems(config, self._out, warn)
        self._tasks = list({problem.task.name: problem.task for problem in self._problems}.values())
        self._measured = any(problem.episodes for problem in self._problems)
        if not self._tasks:
            raise UsageError("No task meets the conditions. `envdeploy tasks --json` shows their metadata.")
        self._agent = find_agent(config.agent, config.agent_options)
        self._agent.check()
        tokenizer = resolve_tokenizer(Options.model_validate(config.env_options).tokenizer)
        self._options = {**config.env_options, "tokenizer": tokenizer}
        if self._measured:
            check_options(self._problems, self._options, warn)
        self._hashes = {task.name: task_hash(task) for task in self._tasks}
        self._stems = distinct_stems(self._hashes)
        self._skipped: dict[str, str] = {}
        self._variants: dict[str, Problem] = {}  # by the name of an episode's file

    def collect(self) -> Summary:
        with ExitStack() as stack:
            if self._out:
                stack.enter_context(claim(self._out, self._identity()))
                self._sort_out_shared_names(self._out)
            digests, jobs = {}, []
            for job in self._jobs():
                if episode := self._stored(job):
                    digests[self._name(job)] = EpisodeStats.of(episode)
                if not (episode and episode.finished):
                    jobs.append(job)
            finished = sum(digest.finished for digest in digests.values())
            self._watcher.planned(total=finished + len(jobs), stored=finished)
            stored = sum(digest.usage.tokens for digest in digests.values())
            budget = stack.enter_context(closing(Budget(self._config.token_cap, self._out, stored)))
            for outcome in stack.enter_context(closing(self._outcomes(jobs, budget))):
                job = outcome.job
                if isinstance(outcome.value, EnvDeployError):
                    self._skip(job.task.name, outcome.value)
                    continue
                episode = job.payload.lost(job.task, outcome.fault) if outcome.fault else outcome.value
                # A worker knows only its own copy of the task's folder.
                episode = episode.model_copy(update={"task_folder": task_folder(job.task)})
                if path := self._path(job):
                    write_episode(path, episode)
                self._check_variant(job, episode)
                digests[self._name(job)] = EpisodeStats.of(episode)
                budget.settle(episode.usage.tokens)
                self._watcher.finished(episode)
            done = {name for name, digest in digests.items() if digest.finished}
            left = sum(self._name(job) not in done and job.task.name not in self._skipped for job in jobs)
            capped = self._tell_of_cap(budget, left, bool(done))
        return summarize(list(digests.values()), self._skipped).model_copy(update={"capped": capped})

    def _check_variant(self, job: Job, episode: Episode) -> None:
        problem, drawn = self._variants.get(self._name(job)), ProblemKey.of(episode.provenance).variant
        if problem and job.payload.member == 0 and drawn not in ("", problem.variant):
            self._warn(f"{problem.name} draws other damage here than when it was measured, so its rate may not hold.")

    def _tell_of_cap(self, budget: Budget, left: int, played: bool) -> bool:
        if budget.cap and played and not budget.spent:
            self._warn("The token cap has no effect: the agent records no usage.")
        if not (left and budget.exhausted):
            return False
        resume = " The same command with a higher --token-cap resumes." if self._out else ""
        self._warn(
            f"The cap of {budget.cap:,} tokens is reached: {budget.spent:,} spent, episodes left: {left}.{resume}"
        )
        return True

    def _identity(self) -> dict[str, Any]:
        """What must stay the same for a run to be resumed. More episodes or other workers change no episode."""
        agent = self._agent
        selection = {problem.name: problem.variant for problem in self._problems}
        return {
            "agent": {"name": agent.name, "version": agent.version, "options": public_options(agent.options)},
            "seed": self._config.seed,
            **storable(Options.model_validate(self._options).model_dump(exclude_defaults=True)),
            "task_hashes": self._hashes,
            **({"measured": selection} if self._measured else {}),
        }

    def _jobs(self) -> Iterator[Job]:
        # Seed by seed, so that a run cut short has covered its tasks evenly.
        config = self._config
        for count in range(config.episodes):
            for problem in self._problems:
                task, seed, first = problem.task, config.seed + count, 0
                options = options_for(task, self._options)
                if problem.seed is not None:  # A variant has one seed, so more episodes are more rollouts of it.
                    seed, first, options = problem.seed, count * config.group, {**options, **problem.breakage_options}
                for member in range(first, first + config.group):
                    attempt = EpisodeSpec(self._agent, options, self._hashes[task.name], seed, member)
                    job = Job(task, attempt, self._agent.file)
                    if problem.seed is not None:
                        self._variants[self._name(job)] = problem
                    yield job

    def _name(self, job: Job) -> str:
        stem, options = self._stems[job.task.name], job.payload.options
        if self._measured and options.get("breakages"):  # One seed may be played unbroken, and in several variants.
            stem += f"+{options['breakages']}-{sha256(options['breakage_kinds'].encode()).hexdigest()[:8]}"
        return f"{stem}.{job.payload.seed}.{job.payload.member}.json"

    def _sort_out_shared_names(self, folder: Path) -> None:
        """A run folder may hold episodes under a stem that several of its tasks share. Each goes to its own task."""
        shared = {file_stem(name) for name, stem in self._stems.items() if stem != file_stem(name)}
        for path in list(folder.glob("*.*.*.json")) if shared else ():
            stem, *numbers = path.name.rsplit(".", 3)
            with suppress(UsageError):
                if stem in shared and (own := self._stems.get(read_episode(path).provenance.task)):
                    path.rename(path.with_name(".".join([own, *numbers])))

    def _path(self, job: Job) -> Path | None:
        return self._out / self._name(job) if self._out else None

    def _stored(self, job: Job) -> Episode | None:
        """The job's episode from an earlier run, unless that is missing or damaged."""
        path = self._path(job)
        if path is None or not path.exists():
            return None
        try:
            return read_episode(path)
        except TooLarge:
            raise
        except UsageError as error:
            aside = path.replace(path.with_suffix(".damaged"))
            self._warn(f"Skipped {error}. It is kept as {aside.name}, and its episode runs again.")
            return None

    def _outcomes(self, jobs: list[Job], budget: Budget) -> Generator[Outcome]:
        config = self._config
        if not jobs or budget.exhausted:
            return
        tasks = {job.task.name: job.task for job in jobs}
        warn_once = functools.cache(self._warn)
        agents = {name: self._agent.for_task(task, warn_once) for name, task in tasks.items()}
        on_ray = config.workers > 1 or config.address is not None
        if on_ray:
            jobs = self._in_order_for_ray(jobs)
        wanted = (
            replace(job, payload=replace(job.payload, agent=agents[job.task.name], allowance=budget.allowance))
            for job in takewhile(lambda _: not budget.exhausted, jobs)
            if job.task.name not in self._skipped
        )
        if not on_ray:
            for job in wanted:
                yield Outcome(job, play(job, self._watcher), "")
            return
        budget.share(config.address)
        yield from run_jobs(
            play,
            wanted,
            workers=min(config.workers, len(jobs)),
            address=config.address,
            too_large=lambda job, error: self._skip(job.task.name, error),
        )

    def _in_order_for_ray(self, jobs: list[Job]) -> list[Job]:
        """Jobs that need a larger node go last, or they would fill the workers' places while it does not come."""
        tasks = {job.task.name: job.task for job in jobs}
        for task in tasks.values():
            try:
                check_fit([task], address=self._config.address)
            except Unsupported as error:
                self._skip(task.name, error)
        later = {name for name, task in tasks.items() if not fits_now(task)}
        return sorted(jobs, key=lambda job: job.task.name in later)

    def _skip(self, task: str, error: EnvDeployError) -> None:
        is_last = {task, *self._skipped} == self._hashes.keys()
        if is_last and (len(self._tasks) == 1 or not isinstance(error, Unsupported)):
            raise error
        if task not in self._skipped:
            self._skipped[task] = str(error)
            self._watcher.skipped(task, str(error))

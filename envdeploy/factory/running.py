"""A run of the factory over many sources."""

import datetime
import os
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any

from envdeploy import distributed
from envdeploy.distributed import Job, run_jobs
from envdeploy.episode.observations.tokens import resolve_tokenizer
from envdeploy.episode.options import Options
from envdeploy.errors import EnvDeployError, SetupError, TaskError, UsageError
from envdeploy.factory.assignment import FOLDER, PORT, assign, assignments, destination
from envdeploy.factory.env import AuthorEnv
from envdeploy.factory.funnel import Funnel, Outcome, outcome_of, settle
from envdeploy.factory.review import Review
from envdeploy.rollouts.agents import Agent, AgentSpec, find_agent
from envdeploy.rollouts.running.attempt import EpisodeSpec, RunObserver, play_in
from envdeploy.rollouts.running.budget import Budget
from envdeploy.rollouts.running.run_folder import exclusively
from envdeploy.rollouts.storage.episodes import Episode
from envdeploy.rollouts.storage.store import add_episode, issue_warning
from envdeploy.tasks import Task, bundled_ids, task_hash
from envdeploy.upstreams import without_credentials

OUTSIDE = "outside"


def author(
    sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    agent: str | Path | Agent | Callable[..., Agent] = "react",
    *,
    agent_options: Mapping[str, Any] | None = None,
    attempts: int = 6,
    workers: int = 1,
    address: str | None = None,
    token_cap: int | None = None,
    retry: bool = False,
    image: str = "cpu",
    as_of: datetime.date | None = None,
    on_outcome: Callable[[Outcome], object] = lambda _: None,
    **env_options: Any,
) -> Funnel:
    """Have an agent turn each source into a certified task in `out`, as `envdeploy author` does.

    Args:
        sources: Folders, archives, URLs, git repositories, PyPI's NAME[==VERSION] or debian:NAME[=VERSION].
            port:TASK asks for a port of a task.
        out: The folder of tasks. The same call again resumes.
        agent: The author, as for `envdeploy.run`. With "outside", the assignments are only written.
        agent_options: Keywords for the agent's constructor.
        attempts: How often an author may submit.
        workers: How many sources are worked on at once. With more than one, that happens on Ray.
        address: The Ray cluster to join.
        token_cap: Stop once the model has read and written this many tokens for this folder.
        retry: Also take up the sources that fell out, from their last drafts.
        image: The tasks' image.
        as_of: The tasks' date. Default: yesterday.
        on_outcome: Hears of each source as it ends.
        env_options: The options of `gym.make`, for the author's episodes.
    """
    if min(attempts, workers) < 1:
        raise UsageError("attempts and workers must be at least 1.")
    options = {"reward": "final", **env_options}
    options["tokenizer"] = resolve_tokenizer(Options.parse(options).tokenizer)
    spec = None if agent == OUTSIDE else find_agent(agent, agent_options or {})
    if spec:
        spec.check()
    folder = Path(out).expanduser().resolve()
    as_of = as_of or datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(days=1)
    with exclusively(folder / FOLDER):
        known, due = assignments(folder), []
        outcomes: dict[str, Outcome] = {}
        given = [os.fspath(each) for each in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        for source in dict.fromkeys(each if each in known else _spelling(each) for each in given):
            started = time.monotonic()
            try:
                task = known.get(source) or assign(source, folder, image=image, as_of=as_of, attempts=attempts)
            except (UsageError, SetupError) as error:
                on_outcome(outcomes.setdefault(source, _no_source(source, error, time.monotonic() - started)))
                continue
            outcomes[source] = outcome_of(task)
            if (retry or outcomes[source].ending in ("waiting", "fault")) and not destination(task).exists():
                due.append(task)
        if spec and due:
            spent = sum(outcome.tokens for outcome in outcomes.values())
            with closing(Budget(token_cap, folder / FOLDER, spent)) as budget:
                for outcome in _work(due, spec, options, budget, workers, address):
                    outcomes[outcome.source] = outcome
                    on_outcome(outcome)
    return Funnel(outcomes=list(outcomes.values()))


def _spelling(source: str) -> str:
    """A folder is the same source from any directory."""
    if source.startswith(PORT):
        name = source.removeprefix(PORT).strip()
        return PORT + (name if name in bundled_ids() else _spelling(name))
    path = os.path.expanduser(source)
    return os.path.realpath(path) if os.path.exists(path) else source.strip()


def _no_source(source: str, error: EnvDeployError, seconds: float = 0) -> Outcome:
    shown = without_credentials(source).encode(errors="backslashreplace").decode()
    return Outcome(source=shown, ending="no source", reason=str(error), seconds=round(seconds, 1))


def _work(
    due: list[Task], agent: AgentSpec, options: Mapping[str, Any], budget: Budget, workers: int, address: str | None
) -> Generator[Outcome]:
    """Only this process writes to the folder, so workers need no shared disk."""
    jobs = (
        Job(
            task,
            EpisodeSpec(agent.for_task(task, issue_warning), options, task_hash(task), 0, 0, budget.allowance),
            agent.file,
        )
        for task in takewhile(lambda _: not budget.exhausted, due)
    )
    if workers == 1 and address is None:
        results = (distributed.Outcome(job, _write_one(job)) for job in jobs)
    else:
        budget.share(address)
        results = run_jobs(_write_one, jobs, workers=min(workers, len(due)), address=address)
    with closing(results):
        for result in results:
            task = result.job.task
            episode, reviews = (result.job.payload.lost(task, result.fault), []) if result.fault else result.value
            if isinstance(episode, EnvDeployError):
                yield _no_source(task.metadata["source"], episode)
                continue
            add_episode(task.folder.parent / ".episodes", episode)
            budget.settle(episode.usage.tokens)
            yield settle(task, outcome_of(task), episode, reviews)


def _write_one(job: Job) -> tuple[Episode | SetupError | TaskError, list[Review]]:
    with closing(AuthorEnv(job.task, **job.payload.options, gpu_ids=job.gpu_ids)) as env:
        return play_in(env, job, RunObserver()), env.reviews

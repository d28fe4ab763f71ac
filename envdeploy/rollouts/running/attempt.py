"""One episode of one agent, from reset to the end, in this process or on a worker."""

import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from envdeploy.distributed import Job
from envdeploy.env import DeployEnv
from envdeploy.errors import AgentFault, Fault, SetupError, TaskError
from envdeploy.rollouts.agents import AgentSpec, Turn
from envdeploy.rollouts.running.budget import Allowance
from envdeploy.rollouts.storage.episodes import AgentIdentity, Episode, Provenance, Step
from envdeploy.rollouts.storage.recorder import Recorder, tokens_in, unstarted
from envdeploy.rollouts.storage.redaction import known_secrets, public_options, storable
from envdeploy.sandbox.backends import get_backend
from envdeploy.tasks import Task


@dataclass(frozen=True)
class EpisodeSpec:
    """What is to be played: the payload of a `Job`."""

    agent: AgentSpec
    options: Mapping[str, Any]
    task_hash: str
    seed: int
    member: int  # its place among the rollouts of the same task and seed
    allowance: Allowance | None = None

    @property
    def identity(self) -> AgentIdentity:
        agent = self.agent
        return AgentIdentity(name=agent.name, version=agent.version, options=public_options(agent.options))

    def spend(self, tokens: int) -> bool:
        """Whether the run's cap lets the episode go on."""
        return self.allowance is None or self.allowance.spend(tokens)

    def lost(self, task: Task, fault: str) -> Episode:
        provenance = Provenance(
            task=task.name,
            task_hash=self.task_hash,
            image=task.image,
            backend=self.options.get("backend", "auto"),
            seed=self.seed,
            options=dict(self.options),
            tokenizer=self.options["tokenizer"],
        )
        return unstarted(task, self.identity, provenance, storable(fault, known_secrets(self.agent.options)))


def options_for(task: Task, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """The env refuses to train on a task without milestones. It can still be played, unscored."""
    return options if task.milestones else {"reward": "final", **options}


class RunObserver:
    """Is told how a run goes. It hears of single steps only when the episodes run in this process."""

    def planned(self, total: int, stored: int) -> None: ...

    def starting(self, task: str, seed: int) -> None: ...

    def acting(self, action: str) -> None: ...

    def stepped(self, step: Step) -> None: ...

    def finished(self, episode: Episode) -> None: ...

    def skipped(self, task: str, reason: str) -> None: ...


def play(job: Job, watcher: RunObserver | None = None) -> Episode | SetupError | TaskError:
    """Play the job's episode, or say why its task cannot start. What would strike every task is raised."""
    with closing(DeployEnv(job.task, **job.payload.options, gpu_ids=job.gpu_ids)) as env:
        return play_in(env, job, watcher or RunObserver())


def play_in(env: DeployEnv, job: Job, watcher: RunObserver) -> Episode | SetupError | TaskError:
    """The same, in an env that the caller has made and will close."""
    attempt: EpisodeSpec = job.payload
    watcher.starting(job.task.name, attempt.seed)
    began = time.monotonic()
    try:
        observation, info = env.reset(seed=attempt.seed)
    except (SetupError, TaskError) as error:
        get_backend(env.options.backend)
        return error
    except Fault as error:
        return attempt.lost(job.task, str(error) or "The sandbox did not start.")
    recorder = Recorder(env, attempt.identity, known_secrets(attempt.agent.options), time.monotonic() - began)
    try:
        agent = attempt.agent.build(env, job.agent_file)
        with attempt.agent.blamed():
            agent.reset(dict(info))
        while attempt.spend(0):
            asked = time.monotonic()
            with attempt.agent.blamed():
                chosen = agent.act(dict(observation))
            thought = time.monotonic() - asked
            turn = chosen if isinstance(chosen, Turn) else Turn(chosen)
            watcher.acting(str(turn.action))
            attempt.spend(tokens_in(turn.record))  # Other workers should not wait for a long command to learn it.
            observation, _, terminated, truncated, _ = env.step(turn.action)
            watcher.stepped(recorder.note(turn.record, thought))
            if terminated or truncated:
                return recorder.finish("submitted" if terminated else "limit")
        return recorder.finish("unfinished")
    except AgentFault as error:
        return recorder.finish("fault", f"The agent failed: {error}")

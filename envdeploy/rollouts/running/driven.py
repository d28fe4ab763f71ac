"""One episode whose actions come from an outside program, which may leave at any moment."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envdeploy.env import DeployEnv
from envdeploy.episode import render
from envdeploy.episode.history import Observation
from envdeploy.episode.observations.tokens import resolve_tokenizer
from envdeploy.errors import Fault, UsageError
from envdeploy.rollouts.running.attempt import options_for
from envdeploy.rollouts.storage.episodes import AgentIdentity, Ending, Episode, Provenance
from envdeploy.rollouts.storage.recorder import Recorder, unstarted
from envdeploy.rollouts.storage.redaction import known_secrets, storable
from envdeploy.rollouts.storage.store import add_episode, write_episode
from envdeploy.tasks import Task, load, task_hash
from envdeploy.writing import make_folder

ENDED = "The episode has ended."
# A fault's own words may quote a hidden file, so the policy gets these.
FAULTED = "The episode has ended unscored, through a fault that is not yours. Its stored file has the reason."


@dataclass(frozen=True)
class Stepped:
    observation: Observation
    reward: float
    ending: Ending

    @property
    def over(self) -> bool:
        return self.ending != "unfinished"

    @property
    def text(self) -> str:
        """All that the policy may see."""
        if self.ending == "submitted":
            return f"{self.observation['stdout']}{ENDED}"
        return render(self.observation) + (f"\n{ENDED} It has reached its limit of steps or time." * self.over)


class DrivenEpisode:
    """Starts at first use, and gives up its sandbox as soon as it ends. A fault is stored, and then raised.

    Its file in `out` is written at the start and after each step, since a client may kill its server.
    """

    _env_class: type[DeployEnv] = DeployEnv

    def __init__(
        self,
        task: str | os.PathLike[str] | Task,
        seed: int,
        *,
        agent: str,
        out: str | os.PathLike[str] | None,
        options: Mapping[str, Any],
    ) -> None:
        if isinstance(seed, bool) or not isinstance(seed, int) or seed < 0:
            raise UsageError(f"The seed must be a whole number of at least 0, not {seed!r}.")
        self.task = load(task)
        self.over = False
        self.episode: Episode | None = None  # as far as it has got
        self._env = self._env_class(self.task, **options_for(self.task, options))
        self.instruction = self.task.told(hints=self._env.options.hints)
        self._seed, self._agent = seed, AgentIdentity(name=agent)
        self._out = None if out is None else Path(out).expanduser().absolute()
        self._file: Path | None = None
        self._recorder: Recorder | None = None
        self._answered = 0.0
        if self._out:
            make_folder(self._out)

    def prompt(self) -> str:
        """The instruction, the working directory and the files at the start."""
        self._started()
        assert self.episode
        return self.episode.prompt

    def step(self, action: str, record: Mapping[str, Any] | None = None) -> Stepped:
        """`record` is as in a `Turn`."""
        if self.over:
            raise UsageError(ENDED)
        recorder = self._started()
        thought = time.monotonic() - self._answered
        observation, reward, terminated, truncated, info = self._env.step(action)
        ending: Ending = "submitted" if terminated else "limit" if truncated else "unfinished"
        try:
            recorder.note(record or {}, thought)
            self._keep(recorder.finish(ending))
        finally:
            if terminated or truncated:
                self.close()
        if info["fault"]:
            raise Fault(info["fault"])
        self._answered = time.monotonic()
        return Stepped(observation, reward, ending)

    def close(self) -> None:
        """An episode that has not ended stays stored as unfinished."""
        self.over = True
        self._env.close()

    def _started(self) -> Recorder:
        if self._recorder is None:
            if self.over:
                raise UsageError(ENDED)
            began = time.monotonic()
            try:
                self._env.reset(seed=self._seed)
            except Fault as fault:
                self.close()
                self._keep(self._unstarted(str(fault)))
                raise
            self._answered = time.monotonic()
            self._recorder = Recorder(self._env, self._agent, known_secrets({}), self._answered - began)
            self._keep(self._recorder.finish("unfinished"))
        return self._recorder

    def _unstarted(self, fault: str) -> Episode:
        options = self._env.options
        provenance = Provenance(
            task=self.task.name,
            task_hash=task_hash(self.task),
            image=self.task.image,
            backend=options.backend,
            seed=self._seed,
            options=options.model_dump(mode="json"),
            tokenizer=resolve_tokenizer(options.tokenizer),
        )
        return unstarted(self.task, self._agent, provenance, storable(fault, known_secrets({})))

    def _keep(self, episode: Episode) -> None:
        self.episode = episode.model_copy(update={"id": self.episode.id}) if self.episode else episode
        if self._file:
            write_episode(self._file, self.episode)
        elif self._out:
            self._file = add_episode(self._out, self.episode)

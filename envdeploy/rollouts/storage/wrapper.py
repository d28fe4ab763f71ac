"""The wrapper that stores the episodes of a plain `env.step` script."""

import os
import time
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym

from envdeploy.env import DeployEnv
from envdeploy.errors import UsageError
from envdeploy.rollouts.agents import Turn
from envdeploy.rollouts.storage.episodes import AgentIdentity, Ending
from envdeploy.rollouts.storage.recorder import Recorder
from envdeploy.rollouts.storage.redaction import known_secrets
from envdeploy.rollouts.storage.store import add_episode
from envdeploy.writing import make_folder


class Record(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Stores each episode in `folder` as one ATIF file, as soon as it ends.

    `step` also takes a `Turn`. An episode that starts from a snapshot, or in a wrapped fork, is stored with the steps
    that led there. One that is left by `reset` or `close` is stored as unfinished. What is stored is what the
    innermost env did and paid, whichever wrappers lie between. Any number of processes may share the folder.
    """

    def __init__(self, env: gym.Env[Any, Any], folder: str | os.PathLike[str], agent: str = "script") -> None:
        if not isinstance(getattr(env, "unwrapped", None), DeployEnv):
            raise UsageError(f"Record wraps one env of envdeploy, not {env}. In a vector env, wrap each of its envs.")
        gym.utils.RecordConstructorArgs.__init__(self, folder=os.fspath(folder), agent=agent)
        super().__init__(env)
        self.folder = Path(folder).expanduser().absolute()
        make_folder(self.folder)
        self._identity = AgentIdentity(name=agent)
        self._recorder: Recorder | None = None
        self._answered = time.monotonic()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._store("unfinished")
        began = time.monotonic()
        result = self.env.reset(seed=seed, options=options)
        self._follow(reset_seconds=time.monotonic() - began)
        self._answered = time.monotonic()
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        turn = action if isinstance(action, Turn) else Turn(action)
        thought = time.monotonic() - self._answered
        if self._recorder is None:
            self._follow()  # a fork is under way without a reset
        observation, reward, terminated, truncated, info = self.env.step(turn.action)
        if self._recorder:
            self._recorder.note(turn.record, thought)
        if terminated or truncated:
            self._store("submitted" if terminated else "limit")
        self._answered = time.monotonic()
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        try:
            self._store("unfinished")
        finally:
            super().close()  # type: ignore[no-untyped-call, unused-ignore]

    @property
    def _inner(self) -> DeployEnv:
        inner = self.env.unwrapped
        assert isinstance(inner, DeployEnv)
        return inner

    def _follow(self, reset_seconds: float = 0) -> None:
        self._recorder = Recorder(self._inner, self._identity, known_secrets({}), reset_seconds)

    def _store(self, ending: Ending) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder and recorder.has_own_steps:
            add_episode(self.folder, recorder.finish(ending))

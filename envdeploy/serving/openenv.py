"""OpenEnv's messages, answered for one client, who plays one episode at a time."""

import asyncio
import json
import secrets
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from envdeploy.env import AsyncDeployEnv, DeployEnv
from envdeploy.episode.history import Info, Observation
from envdeploy.errors import EnvDeployError, Fault, UsageError, suggestion
from envdeploy.rollouts.storage.episodes import AgentIdentity, Ending
from envdeploy.rollouts.storage.recorder import Recorder
from envdeploy.rollouts.storage.store import add_episode
from envdeploy.tasks import Task
from envdeploy.writing import make_folder

Message = dict[str, Any]

_ACTION = "A bash command, a unified diff, or `submit` to end the episode, with any answers as a JSON object after it."
# Clients put each observation into the prompt whole, so these are sent only when they change.
_LONG_FIELDS = ("instruction", "file_tree")


def _object(title: str, **kinds: str) -> Message:
    return {"title": title, "type": "object", "properties": {name: {"type": kind} for name, kind in kinds.items()}}


_OBSERVATION = _object(
    "DeployObservation",
    **dict.fromkeys(("instruction", "stdout", "stderr", "cwd", "file_tree"), "string"),
    exit_code="integer",
    steps_left="integer",
)
SCHEMAS = {
    "action": {
        "title": "DeployAction",  # verifiers takes the plain title "Action" for a server of MCP tools.
        "type": "object",
        "properties": {"action": {"type": "string", "description": _ACTION}},
        "required": ["action"],
    },
    "observation": _OBSERVATION,
    "reset_observation": _OBSERVATION,
    "state": _object("DeployState", episode_id="string", step_count="integer", task="string", seed="integer"),
}


class AtCapacity(EnvDeployError):
    """As many episodes run as the server allows."""


class _ResetArguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    task: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    episode_id: Annotated[str, Field(max_length=255)] | None = None


class Offering:
    """What all clients of a server share: its tasks, its options and its room for episodes."""

    def __init__(
        self,
        tasks: Sequence[Task],
        max_episodes: int,
        out: Path | None,
        hidden: Sequence[str],
        env_options: Mapping[str, Any],
    ) -> None:
        names = [task.name for task in tasks]
        if not names:
            raise UsageError("There is no task to serve. Name at least one.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise UsageError(f"Two tasks are called {twice[0]}, and a client chooses by name. Serve only one of them.")
        if max_episodes < 1:
            raise UsageError(f"The most episodes at once must be 1 or more, not {max_episodes}.")
        DeployEnv(**env_options)  # A wrong option stops the server, rather than each client.
        if out:
            make_folder(out)
        self.tasks = dict(zip(names, tasks, strict=True))
        self.max_episodes, self.out, self.hidden, self.env_options = max_episodes, out, hidden, env_options
        self.playing: set[OpenEnvPlayer] = set()

    def choose(self, name: str | None, seed: int) -> Task:
        if name is None:
            return list(self.tasks.values())[seed % len(self.tasks)]
        if name not in self.tasks:
            hint = suggestion(name[:200], self.tasks, "GET /metadata lists those that it does.")
            raise UsageError(f"This server does not serve the task {name[:200]!r}. {hint}")
        return self.tasks[name]

    def admit(self, player: "OpenEnvPlayer") -> None:
        if player not in self.playing and len(self.playing) >= self.max_episodes:
            raise AtCapacity(
                f"This server already runs as many episodes as it allows ({self.max_episodes}). "
                "Reset again when one has ended, or raise its --max-episodes."
            )
        self.playing.add(player)


class OpenEnvPlayer:
    """One connection's episodes. Cancelling `answer` ends the one that runs, and `leave` must follow."""

    def __init__(self, offering: Offering) -> None:
        self._offering = offering
        self._env = AsyncDeployEnv(**offering.env_options)
        self._recorder: Recorder | None = None
        self._state: Message = {"episode_id": None, "step_count": 0}
        self._seen: Observation = {}
        self._answered = time.monotonic()

    async def answer(self, kind: object, data: object) -> Message:
        try:
            if not isinstance(data, dict):
                raise UsageError('The "data" of a message must be a JSON object.')
            match kind:
                case "reset":
                    return await self._reset(data)
                case "step":
                    return await self._step(data)
                case "state":
                    return {"type": "state", "data": dict(self._state)}
            return error_message("UNKNOWN_TYPE", 'The "type" of a message must be reset, step, state or close.')
        except AtCapacity as error:
            return error_message("CAPACITY_REACHED", str(error))
        except UsageError as error:
            return error_message("VALIDATION_ERROR", str(error))
        except (EnvDeployError, OSError) as error:
            await self.leave()
            return error_message("EXECUTION_ERROR", f"A fault ended the episode, which has no score: {error}")

    async def leave(self) -> None:
        """End the episode, if there is one, and give its room to others."""
        try:
            await self._store("unfinished")
        finally:
            try:
                await self._env.close()
            finally:
                self._offering.playing.discard(self)

    async def _reset(self, data: Message) -> Message:
        try:
            given = _ResetArguments.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"reset takes a task's name and a seed. {first['loc'][0]}: {first['msg']}.") from None
        seed = secrets.randbelow(2**31) if given.seed is None else given.seed
        task = self._offering.choose(given.task, seed)
        self._offering.admit(self)
        await self._store("unfinished")
        began = time.monotonic()
        try:
            observation, info = await self._env.reset(seed=seed, options={"task": task})
        except UsageError:
            await self.leave()
            raise
        if self._offering.out:
            agent, took = AgentIdentity(name="openenv"), time.monotonic() - began
            self._recorder = Recorder(self._env.unwrapped, agent, self._offering.hidden, took)
        identity = given.episode_id or str(uuid.uuid4())
        self._state, self._seen = {"episode_id": identity, "step_count": 0, "task": task.name, "seed": seed}, {}
        return self._result(observation, None, False, False, info)

    async def _step(self, data: Message) -> Message:
        if self not in self._offering.playing:
            raise UsageError("This connection has no episode that runs. Call reset first.")
        # A policy may have written `data`. If it is malformed it takes a step, since an error would void a bad score.
        action = data.get("action", data)
        if isinstance(action, bool | int | float):  # verifiers reads the command `true` as JSON.
            action = json.dumps(action)
        thought = time.monotonic() - self._answered
        observation, reward, terminated, truncated, info = await self._env.step(action)
        if not isinstance(action, str):
            observation["stderr"] = f'{observation["stderr"]}envdeploy: Send {{"action": "TEXT"}}.\n'
        self._state["step_count"] += 1
        if self._recorder:
            self._recorder.note({}, thought)
        if terminated or truncated:
            await self._store("submitted" if terminated else "limit")
            await self.leave()
        if info["fault"]:
            raise Fault(info["fault"])
        return self._result(observation, reward, terminated, truncated, info)

    def _result(
        self, observation: Observation, reward: float | None, terminated: bool, truncated: bool, info: Info
    ) -> Message:
        same = [name for name in _LONG_FIELDS if observation[name] == self._seen.get(name)]
        self._seen, self._answered = observation, time.monotonic()
        # OpenEnv's own server copies the metadata into the observation, where the policy would read its score.
        metadata = {**info, "stages": info["stages"].tolist(), "terminated": terminated, "truncated": truncated}
        shown = {name: value for name, value in observation.items() if name not in same}
        data = {"observation": shown, "reward": reward, "done": terminated or truncated, "metadata": metadata}
        return {"type": "observation", "data": data}

    async def _store(self, ending: Ending) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder and recorder.has_own_steps and (out := self._offering.out):
            await asyncio.shield(asyncio.to_thread(lambda: add_episode(out, recorder.finish(ending))))


def error_message(code: str, text: str) -> Message:
    return {"type": "error", "data": {"message": text, "code": code}}

"""The Gymnasium environment."""

import _thread
import dataclasses
import os
import posixpath
import time
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from envdeploy.breakage.draw import draw
from envdeploy.env.guard import exclusive
from envdeploy.episode.actions.parsing import Shell, Submit
from envdeploy.episode.episode import Effect, LiveEpisode
from envdeploy.episode.history import Exchange, Info, Observation, Snapshot, StepCost
from envdeploy.episode.observations.output import fit_output
from envdeploy.episode.observations.spaces import MAX_TEXT, action_space, observation_space
from envdeploy.episode.observations.tokens import load_tokenizer
from envdeploy.episode.options import Options
from envdeploy.episode.scoring.verdict import Verdict
from envdeploy.episode.task_setup import TaskSetup
from envdeploy.episode.variant import Variant
from envdeploy.errors import Fault, SetupError, UsageError
from envdeploy.sandbox.backends import get_backend, warn_of_unenforced
from envdeploy.sandbox.shell.session import Completed
from envdeploy.tasks import Milestone, Task, load

TaskName = str | os.PathLike[str] | Task


class ResetNeeded(UsageError, gym.error.ResetNeeded):
    """There is no episode, or it has ended."""


class DeployEnv(gym.Env[Observation, str]):
    """An agent deploys a repository by shell commands and patches, and is rewarded as hidden milestones pass.

    `task` is a bundled task's name, a task's folder or a Task. `gpu_ids` says which GPUs a task that needs some may
    take. `options` are the fields of `Options`. Nothing starts before `reset`.
    """

    def __init__(
        self,
        task: TaskName | None = None,
        *,
        gpu_ids: Sequence[str] | None = None,
        render_mode: None = None,
        **options: Any,
    ) -> None:
        if render_mode is not None:
            raise UsageError("DeployEnv has no render modes. Use envdeploy.render(observation).")
        self.options = Options.parse(options)
        self.observation_space = observation_space()
        self.action_space = action_space()
        self._task = None if task is None else load(task)
        self._gpu_ids = gpu_ids
        self._setup: TaskSetup | None = None
        self._episode: LiveEpisode | None = None
        self._if_dropped: weakref.finalize[Any, Any] | None = None

    @exclusive
    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start an episode. `options` may hold a "task" to switch to, or a "snapshot" to go on from."""
        seed = int(seed) if isinstance(seed, np.integer) else seed
        super().reset(seed=seed)
        drawn = int(self.np_random.integers(2**31)) if seed is None else seed
        task, snapshot = self._read_reset_options(options or {})
        self._tokenizer = load_tokenizer(self.options.tokenizer)
        self._end_episode(wait=False)
        self._task = task
        episode = self._episode = self._start(task, snapshot or drawn)
        self._if_dropped = weakref.finalize(self, _close_later, episode)
        self._if_dropped.atexit = False
        observation, info = self._observe(episode, Completed(0)), self._inform(episode)
        if snapshot:
            last = snapshot.history[-1].observation
            observation |= {key: last[key] for key in ("stdout", "stderr", "exit_code")}
        else:
            episode.history.append(Exchange(None, dict(observation), 0.0, self._inform(episode)))
        return observation, info

    @exclusive
    def step(self, action: str) -> tuple[Observation, float, bool, bool, Info]:
        """Apply the action, verify if something changed, and reward the change in the score."""
        episode = self._current()
        if episode.over:
            raise ResetNeeded("The episode has ended. Call reset() first.")
        before, cost, fault = episode.progress.verdict.score, StepCost(), ""
        effect = Effect(action if isinstance(action, str) else repr(action), Completed(1))
        terminated = truncated = False
        try:
            effect, terminated = self._act(episode, action)
            truncated = not terminated and (episode.steps_left <= 0 or episode.seconds_left <= 0)
            took = effect.completed.seconds + effect.completed.waited
            cost, started = StepCost(took, 0.0, effect.cache_misses), time.monotonic()
            if episode.update_score(last=terminated or truncated):
                cost = dataclasses.replace(cost, check_seconds=time.monotonic() - started)
        except (Fault, SetupError) as error:
            terminated, truncated, fault = False, True, str(error)
        except BaseException:
            self._end_episode(wait=True)  # Half a step has been taken, so no later reward could be trusted.
            raise
        if terminated or truncated:
            episode.finish()

        verdict = episode.progress.verdict
        claimed = terminated and isinstance(effect.action, Submit) and effect.action.claims_success
        false_claim = claimed and bool(verdict.results) and not verdict.success
        costs = self.options.step_cost + false_claim * self.options.false_claim_cost
        reward = 0.0 if fault else verdict.score - before - costs
        observation = self._observe(episode, effect.completed)
        info = self._inform(episode, false_claim=false_claim, timed_out=effect.completed.timed_out, fault=fault)
        kept = info | {"stages": info["stages"].copy()}
        command = episode.session.running, effect.completed.reply
        episode.history.append(Exchange(effect.action, dict(observation), reward, kept, cost, effect.changes, *command))
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._end_episode(wait=True)

    def __getstate__(self) -> dict[str, Any]:
        if self._episode:
            raise UsageError(
                "An env with an episode cannot be pickled or copied. env.unwrapped.fork() gives an independent copy, "
                "and env.unwrapped.snapshot() something that can be pickled."
            )
        return vars(self) | {"_setup": None, "_if_dropped": None, "_tokenizer": None}

    @property
    def task(self) -> Task:
        if self._task is None:
            raise UsageError('This env has no task. Pass task=..., or call reset(options={"task": ...}).')
        return self._task

    @property
    def verdict(self) -> Verdict | None:
        """What the episode's latest check found."""
        return self._episode.progress.verdict if self._episode and self._episode.checked else None

    @property
    def variant(self) -> Variant | None:
        """What was broken for this episode, if anything. It is not for the agent's eyes."""
        return self._current().progress.variant

    @property
    def history(self) -> tuple[Exchange, ...]:
        """The episode so far, from its reset on, across snapshots."""
        return tuple(self._current().history)

    @property
    def last_step(self) -> StepCost:
        return self._current().history[-1].cost

    def reference(self) -> list[str]:
        """The actions that solve the task, or that repair this episode's breakages."""
        if (self.options.breakages or self._episode) and self.variant:
            return [Shell(self.variant.repair), Submit()]
        if self.task.solution is None:
            raise UsageError(f"The task {self.task.name} has no solution.sh, so it has no reference to play.")
        return [Shell(self.task.solution), Submit()]

    @exclusive
    def verify(
        self,
        *,
        seed: int | None = None,
        milestones: Sequence[Milestone] | None = None,
        outputs: Mapping[str, str] | None = None,
    ) -> Verdict:
        """The full verdict on the files as they are. It changes nothing, not even the score.

        For audits: `seed` and `milestones` replace the episode's own, and `outputs` gives milestones, by name, a
        stdout in place of running them.
        """
        episode = self._current()
        given: dict[str, Any] = {"seed": seed, "milestones": milestones, "outputs": outputs}
        given = {name: value for name, value in given.items() if value is not None}
        if episode.over and episode.task.verify == "live" and not given:
            return episode.progress.verdict
        return episode.run_check(dataclasses.replace(episode.make_check(at_end=True), **given))

    @exclusive
    def snapshot(self) -> Snapshot:
        """This moment, for `reset(options={"snapshot": ...})`. The episode goes on undisturbed."""
        return self._current().snapshot()

    @exclusive
    def fork(self) -> "DeployEnv":
        """An independent env at this moment of the episode, ready to step."""
        twin = DeployEnv(self.task, gpu_ids=self._gpu_ids, **self.options.model_dump())
        twin.spec, twin._setup = self.spec, self._setup
        twin.reset(options={"snapshot": self.snapshot()})
        return twin

    @exclusive
    def read_file(self, path: str | os.PathLike[str]) -> bytes:
        """A file of the sandbox, by a path that is absolute or relative to the workspace. Raises OSError."""
        episode = self._current()
        return episode.session.sandbox.read_file(posixpath.join(episode.setup.workspace, os.fspath(path)))

    def provenance(self) -> dict[str, Any]:
        """What is needed to repeat the episode."""
        episode = self._current()
        resolved = {"backend": episode.setup.backend.name, "tokenizer": self._tokenizer.name}
        if variant := episode.progress.variant:
            broken = {"variant": {"id": variant.id, "kinds": list(variant.kinds), "targets": list(variant.targets)}}
        return {
            "task": episode.task.name,
            "task_hash": episode.setup.task_hash,
            "image": f"{episode.task.build}/Dockerfile" if episode.task.build else episode.task.image,
            "image_id": episode.setup.image.layer.id,
            "seed": episode.progress.seed,
            "options": episode.settings.model_dump(mode="json") | resolved,
            **resolved,
            **(broken if variant else {}),
        }

    def _act(self, episode: LiveEpisode, action: str) -> tuple[Effect, bool]:
        """What the action did, and whether it ends the episode."""
        effect = episode.act(action)
        return effect, isinstance(effect.action, Submit)

    def _read_reset_options(self, options: Mapping[str, Any]) -> tuple[Task, Snapshot | None]:
        if unknown := set(options) - {"task", "snapshot"}:
            raise UsageError(f'Unknown option of reset: {min(unknown)!r}. It takes "task" or "snapshot".')
        task, snapshot = options.get("task"), options.get("snapshot")
        if snapshot is None:
            return self.task if task is None else load(task), None
        if not isinstance(snapshot, Snapshot):
            raise UsageError(f'The option "snapshot" takes what snapshot() returns, not {type(snapshot).__name__}.')
        if task is not None and load(task).name != snapshot.task.name:
            raise UsageError(f"This snapshot is of the task {snapshot.task.name}, not of {task}.")
        if self.options.backend not in ("auto", snapshot.backend):
            raise UsageError(f"This snapshot is from the {snapshot.backend} backend, not from {self.options.backend}.")
        if self.options.network not in (None, snapshot._network):
            raise UsageError(f"This snapshot is set up for network={snapshot._network!r}.")
        snapshot._layer.get()
        return snapshot.task, snapshot

    def _start(self, task: Task, start: int | Snapshot) -> LiveEpisode:
        options = self.options
        if isinstance(start, Snapshot):
            options = options.model_copy(
                update={"backend": start.backend, "network": start._network, **start._breakage_options}
            )
        settings = options.for_task(task)
        if not task.milestones and settings.reward == "milestones":
            raise UsageError(
                f"The task {task.name} has no milestones, so it has no reward to train on. "
                'Add some to its task.toml, or use reward="final" to run it unscored.'
            )
        backend, setup = get_backend(settings.backend), self._setup
        warn_of_unenforced(backend)
        if setup is None or (setup.task, setup.backend, setup.network) != (task, backend, settings.network):
            setup = self._setup = TaskSetup(task, backend, settings.network, self._gpu_ids)
        if settings.breakages and isinstance(start, int):
            return LiveEpisode(setup, settings, draw(setup, settings, start))
        return LiveEpisode(setup, settings, start)

    def _current(self) -> LiveEpisode:
        if self._episode is None:
            raise ResetNeeded("There is no episode. Call reset() first.")
        if self._episode.pid != os.getpid():
            raise ResetNeeded(
                "This episode belongs to the process that called os.fork(). Call reset() to start one here, "
                'with options={"snapshot": ...} and a pickled snapshot to go on from that one.'
            )
        return self._episode

    def _end_episode(self, *, wait: bool) -> None:
        episode, self._episode = self._episode, None
        if episode and self._if_dropped and self._if_dropped.detach():
            episode.close(wait=wait)

    def _observe(self, episode: LiveEpisode, done: Completed) -> Observation:
        stdout, stderr = fit_output(done.stdout, done.stderr, self.options.output_tokens, self._tokenizer)
        note = episode.progress.variant.note if episode.progress.variant else ""
        return {
            "instruction": episode.task.told(hints=self.options.hints)[: MAX_TEXT - len(note)] + note,
            "stdout": stdout,
            "stderr": stderr,
            "cwd": episode.session.state.cwd[:4096].encode(errors="surrogateescape").decode(errors="replace"),
            "file_tree": episode.tree,
            "exit_code": done.exit_code,
            "steps_left": episode.steps_left,
        }

    def _inform(
        self, episode: LiveEpisode, *, false_claim: bool = False, timed_out: bool = False, fault: str = ""
    ) -> Info:
        verdict = episode.progress.verdict
        return {
            "task": episode.task.name,
            "score": verdict.score,
            "stages": np.array(verdict.stages),
            "milestones": verdict.milestones,
            "success": verdict.success,
            "false_claim": false_claim,
            "timed_out": timed_out,
            "fault": fault,
        }


def _close_later(episode: LiveEpisode) -> None:
    """For an env that was dropped unclosed. The garbage collector may hold any lock, so another thread does it."""
    _thread.start_new_thread(episode.close, ())

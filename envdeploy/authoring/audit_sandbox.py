"""Puts a task's sandbox into a state, and checks it in ways that an episode would not."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from envdeploy.env import DeployEnv
from envdeploy.episode import Shell, Submit, Verdict
from envdeploy.episode.history import HeldLayer
from envdeploy.errors import Fault
from envdeploy.sandbox.protocol import Layer
from envdeploy.sandbox.shell.state import ShellState
from envdeploy.tasks import Milestone, Task, workspace_archive
from envdeploy.tasks.names import own_names

_STEPS = 1000  # The probes take steps of their own, after the reference's one.


class Ran(NamedTuple):
    """How a script ended."""

    exit_code: int
    timed_out: bool
    seconds: float
    last_words: str

    @classmethod
    def of(cls, exit_code: int, timed_out: bool, seconds: float, stdout: str, stderr: str) -> "Ran":
        return cls(exit_code, timed_out, seconds, " ".join((stderr.strip() or stdout).split())[-800:])

    def __str__(self) -> str:
        ending = "timed out" if self.timed_out else f"exited with {self.exit_code}"
        return f"{ending}: {self.last_words}" if self.last_words else ending


class AuditSandbox:
    """One env, and the scripts that have run in it since `restart`.

    No script sees the seed, so one deployment serves every seed and every variant of the milestones. Only a live task,
    whose check ends its episode, is deployed again for each.
    """

    def __init__(self, task: Task, backend: str) -> None:
        self.task = task
        self.env = DeployEnv(
            task, backend=backend, reward="final", max_steps=_STEPS, tokenizer="bytes", output_tokens=8000
        )
        self.workspace = task.workspace
        self._scripts: list[str] = []

    def close(self) -> None:
        self.env.close()

    def restart(self) -> None:
        self._scripts = []
        observation, _ = self.env.reset(seed=0, options={"task": self.task})
        self.workspace = str(observation["cwd"])

    def take_over(self, layer: Layer, state: ShellState) -> None:
        """Go on from a deployment that was made elsewhere."""
        here = self.env.snapshot()
        there = dataclasses.replace(here, _layer=HeldLayer(here.backend, layer), _state=state)
        self.env.reset(options={"snapshot": there})

    @property
    def own_names(self) -> tuple[str, ...]:
        return own_names(self.task, lambda: workspace_archive(self.task, str))

    def run(self, script: str) -> Ran:
        if self.task.verify == "live" and isinstance(self.env.history[-1].action, Submit):
            self._deploy_again(self.task, 0)
        self._scripts.append(script)
        return self._step(Shell(script))

    def check(self, seed: int = 0, milestones: Sequence[Milestone] | None = None, *, services: bool = True) -> Verdict:
        if self.task.verify == "fork" or not services:
            return self.env.verify(seed=seed, milestones=milestones)
        self._deploy_again(self.task.model_copy(update={"milestones": tuple(milestones or self.task.milestones)}), seed)
        self._step(Submit())
        return self.env.verify()

    def check_outputs(self, seed: int, milestones: Sequence[Milestone], outputs: Mapping[str, str]) -> Verdict:
        """As if each milestone's `run` had printed its output and exited 0."""
        return self.env.verify(seed=seed, milestones=milestones, outputs=outputs)

    def _deploy_again(self, task: Task, seed: int) -> None:
        self.env.reset(seed=seed, options={"task": task})
        for script in self._scripts:
            self._step(Shell(script))

    def _step(self, action: str) -> Ran:
        observation, _, _, truncated, info = self.env.step(action)
        if info["fault"]:
            raise Fault(info["fault"])
        ending = int(observation["exit_code"]), info["timed_out"] or truncated, self.env.last_step.command_seconds
        return Ran.of(*ending, observation["stdout"], observation["stderr"])

"""The driver's side of one env, which moves to another worker when its own dies or no longer suits its task."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from envdeploy.distributed.vector import worker_envs
from envdeploy.distributed.vector.schedule import Start
from envdeploy.distributed.workers.actor import Call
from envdeploy.distributed.workers.pool import Pool, Slot, Worker
from envdeploy.distributed.workers.shipping import Shipment
from envdeploy.tasks import Task


@dataclass(frozen=True)
class Transition:
    """What one env adds to a vector step. `final` ends the episode before, under same-step autoreset."""

    observation: Any
    info: dict[str, Any]
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    final: "Transition | None" = None

    @property
    def ended(self) -> bool:
        return bool(self.terminated or self.truncated)


class RemoteEnv:
    def __init__(self, pool: Pool, recipe: worker_envs.EnvRecipe, task: Task) -> None:
        self.task = task
        self.last: Transition | None = None
        self.running = False
        self.carried = worker_envs.CarriedState()
        self.built = False
        self.doubts_task = False  # A reset that failed may or may not have switched it.
        self.slot: Slot | None = None
        self._pool = pool
        self._recipe = recipe
        self._key = ""

    @property
    def worker(self) -> Worker:
        assert self.slot is not None
        return self.slot.worker

    def suits(self, task: Task, node: str | None) -> bool:
        return self.slot is not None and self.slot.suits(task, node)

    def take_slot(self, slot: Slot) -> None:
        self.slot, self.task, self.built, self._key = slot, slot.reservation.task, False, secrets.token_hex(8)

    def leave_slot(self) -> None:
        """Call it once `closing` has run, so that the resources are really free."""
        slot, self.slot, self.running = self.slot, None, False
        if slot is not None:
            self._pool.vacate(slot)

    def closing(self) -> Call:
        return Call.to(worker_envs.close, self._key)

    def resetting(self, start: Start) -> Call:
        assert self.slot is not None
        options = start.options
        shipments: list[Shipment] = []
        task = start.task or (self.task if self.doubts_task and start.snapshot is None else None)
        if task is not None:
            shipped, shipments = self._pool.ship_task(task, self.slot)
            options = {**(options or {}), "task": shipped}
        if start.snapshot is not None:
            options = {**(options or {}), "snapshot": start.snapshot}
        return self.calling(worker_envs.reset, start.seed, options, start.breakage_options, shipments=shipments)

    def calling(self, function: Callable[..., Any], *arguments: Any, shipments: Sequence[Shipment] = ()) -> Call:
        assert self.slot is not None
        build = None
        if not self.built:
            shipped, more = self._pool.ship_task(self.task, self.slot)
            build = worker_envs.Build(self._recipe, shipped, self.slot.gpu_ids, self.carried)
            shipments = [*shipments, *more]
        return Call.to(worker_envs.perform, self._key, build, function, *arguments, shipments=shipments)

    def faulted(self, reason: str) -> Transition:
        """The step that ends an episode whose worker died: the score stands, so the reward is 0."""
        assert self.last is not None
        observation = self.last.observation
        if not self._recipe.wrappers:  # A wrapper's observations may have any form.
            observation = {**observation, "stdout": "", "stderr": ""}
        return Transition(observation, {**self.last.info, "timed_out": False, "fault": reason}, truncated=True)

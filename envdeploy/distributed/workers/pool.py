"""The driver's workers: where each episode sits, and what became of each call."""

import functools
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envdeploy.distributed.cluster import connection
from envdeploy.distributed.cluster.connection import Node
from envdeploy.distributed.workers.actor import Call, CallResult, EnvDeployWorker, Surroundings, read_reply
from envdeploy.distributed.workers.resources import Grant, Request, Reservation, check_one
from envdeploy.distributed.workers.shipping import Shipment, ShippedFile, ShippedTask, Shipper
from envdeploy.errors import SetupError, UsageError
from envdeploy.tasks import Task

EPISODES_PER_WORKER = 16
ATTEMPTS = 3
POLL_SECONDS = 0.01


class Worker:
    """One actor, on one node. Once `lost` says why it died, it is never used again."""

    def __init__(self, node: str, size: int) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        connection.require_connection()
        self.node = node
        self.slots = 0
        self.lost = ""
        options = _actor_class().options(
            num_cpus=0,
            enable_task_events=False,
            max_concurrency=size + 2,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
            # Its children are the package cache, which others use, and the process that cleans up after its death.
            runtime_env={"env_vars": {"RAY_kill_child_processes_on_worker_exit": "0"}},
        )
        self._actor = options.remote(size, Surroundings.here() if connection.is_own(node) else None)
        self._ready = self._actor.ready.remote()

    def submit(self, calls: Sequence[Call]) -> Any:
        """Start the calls side by side. `replies` reads the reference that this returns."""
        connection.require_connection()
        return self._actor.run.remote(calls)

    def replies(self, reference: Any, count: int) -> list[CallResult]:
        import ray

        connection.require_connection()
        try:
            return [read_reply(pickled) for pickled in ray.get(reference)]
        except ray.exceptions.RayError as error:
            self.stop(f"The Ray worker on node {self.node[:8]} died: {_cause(error)}")
            return [CallResult(lost=self.lost)] * count

    def ever_started(self) -> bool:
        """For a lost worker: False means that none of its calls can have run."""
        import ray

        connection.require_connection()
        try:
            ray.get(self._ready, timeout=10)
        except ray.exceptions.RayError:
            return False
        return True

    def stop(self, reason: str) -> None:
        import ray

        if not self.lost:
            self.lost = reason
            if ray.is_initialized():
                ray.kill(self._actor)


@dataclass(eq=False)
class Slot:
    """A place for one episode at a time: room in a worker, and the resources held for it on that node."""

    worker: Worker
    request: Request
    gpu_ids: tuple[str, ...]
    reservation: Reservation | None

    def suits(self, task: Task, node: str | None = None) -> bool:
        return not self.worker.lost and self.request == Request.of(task) and node in (None, self.worker.node)


class Pool:
    def __init__(self, address: str | None, size: int = EPISODES_PER_WORKER) -> None:
        connection.connect(address)
        self._size = size
        self._workers: list[Worker] = []
        self._reservations: set[Reservation] = set()
        self._shipper = Shipper()
        self._nodes: list[Node] = []
        self._nodes_read = -float("inf")

    def nodes(self) -> list[Node]:
        """The living nodes, as of at most a moment ago."""
        if time.monotonic() - self._nodes_read > 0.2:
            self._nodes, self._nodes_read = connection.nodes(), time.monotonic()
        return self._nodes

    def reserve(self, task: Task, node: str | None = None) -> Reservation | None:
        """Ask Ray for what the task names, if anything. `slot` takes the answer."""
        check_one(task, [each for each in self.nodes() if node in (None, each.id)])
        request = Request.of(task)
        if not request.bundle:
            return None
        reservation = Reservation(request, node)
        self._reservations.add(reservation)
        return reservation

    def slot(self, task: Task, reservation: Reservation | None, node: str | None = None) -> Slot | None:
        """A slot in a new or running worker, or None while the reservation waits."""
        grant = Grant(node or self._emptiest()) if reservation is None else reservation.poll()
        if grant is None:
            check_one(task, [each for each in self.nodes() if node in (None, each.id)])
            return None
        self._workers = [worker for worker in self._workers if not worker.lost]
        worker = next((w for w in self._workers if w.node == grant.node and w.slots < self._size), None)
        if worker is None:
            worker = Worker(grant.node, self._size)
            self._workers.append(worker)
        worker.slots += 1
        return Slot(worker, Request.of(task), grant.gpu_ids, reservation)

    def wait_for_slot(self, task: Task, node: str | None, seconds: float) -> Slot:
        reservation, deadline = self.reserve(task, node), time.monotonic() + seconds
        try:
            while (slot := self.slot(task, reservation, node)) is None:
                if time.monotonic() > deadline:
                    raise SetupError(
                        f"Task {task.name} asks for {Request.of(task)}, and no node had that much free within "
                        f"{seconds:g} s. End other work on the cluster, use fewer envs, or raise wait_seconds."
                    )
                time.sleep(POLL_SECONDS)
        except BaseException:
            self.release(reservation)
            raise
        return slot

    def vacate(self, slot: Slot) -> None:
        slot.worker.slots -= 1
        if slot.worker.lost:  # Its node may be gone too.
            self._nodes_read = -float("inf")
        self.release(slot.reservation)

    def ship_task(self, task: Task, slot: Slot) -> tuple[ShippedTask, list[Shipment]]:
        if connection.is_own(slot.worker.node):
            return ShippedTask(task), []
        shipped, shipment = self._shipper.task(task)
        return shipped, [shipment]

    def ship_file(self, path: Path, slot: Slot) -> tuple[ShippedFile, list[Shipment]]:
        if connection.is_own(slot.worker.node):
            return ShippedFile(path.absolute()), []
        shipped, shipment = self._shipper.file(path)
        return shipped, [shipment]

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop("The Ray worker was closed.")
        for reservation in list(self._reservations):
            self.release(reservation)
        self._shipper.clear()

    def release(self, reservation: Reservation | None) -> None:
        if reservation is not None and reservation in self._reservations:
            self._reservations.remove(reservation)
            reservation.close()

    def _emptiest(self) -> str:
        """The node with the fewest episodes to a core. One that offers no cores is a head that wants no work."""
        slots: Counter[str] = Counter()
        for worker in self._workers:
            slots[worker.node] += 0 if worker.lost else worker.slots
        cores = {node.id: node.resources["CPU"] for node in self.nodes() if node.resources.get("CPU")}
        if not cores:
            raise SetupError("No node of the Ray cluster offers a CPU. Add a worker node, or wait until one is up.")
        return min(cores, key=lambda node: (slots[node] / cores[node], -cores[node], node))


def finished(references: Iterable[Any], timeout: float | None) -> list[Any]:
    """All the references that are ready, after waiting that long for the first."""
    import ray

    connection.require_connection()
    ready, rest = ray.wait(list(references), timeout=timeout)
    return ready + ray.wait(rest, num_returns=len(rest), timeout=0)[0] if ready and rest else ready


def cannot_start(reason: str) -> SetupError:
    return SetupError(f"{ATTEMPTS} Ray workers in a row were lost. Is envdeploy installed on every node? {reason}")


def check_count(name: str, value: object) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < 1:
        raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}.")


@functools.cache
def _actor_class() -> Any:
    import ray

    return ray.remote(EnvDeployWorker)


def _cause(error: Exception) -> str:
    """Ray's last line has the cause, and the others ids."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[-1].strip().partition(" Some common causes")[0].partition(" There are some potential")[0][:400]

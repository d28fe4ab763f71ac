"""The driver's workers: where Ray has put each episode, and what became of each call."""

import functools
import logging
import math
import threading
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from envdeploy.distributed.cluster import connection
from envdeploy.distributed.cluster.connection import Node
from envdeploy.distributed.workers.actor import Call, CallResult, EnvDeployWorker, Surroundings, read_reply
from envdeploy.distributed.workers.resources import Request, Reservation, check_one
from envdeploy.distributed.workers.shipping import Shipment, ShippedFile, ShippedTask, Shipper
from envdeploy.errors import SetupError, Unsupported, UsageError
from envdeploy.tasks import Task

EPISODES_PER_WORKER = 16
_MOST_PER_WORKER = 64
ATTEMPTS = 3
QUIET_SECONDS = 10.0
_REMINDER_SECONDS = 600

_K = TypeVar("_K")
_log = logging.getLogger("envdeploy")


class Worker:
    """One actor, on one node. Once `lost` says why it died, it is never used again."""

    def __init__(self, node: str, size: int) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        connection.require_connection()
        self.node = node
        self.slots = 0
        self.last_left = time.monotonic()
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
    gpu_ids: tuple[str, ...]
    reservation: Reservation

    def suits(self, task: Task, node: str | None = None) -> bool:
        same_limits = Request.of(self.reservation.task) == Request.of(task)
        return not self.worker.lost and same_limits and node in (None, self.worker.node)


class Pool:
    """Ray chooses each episode's node, and the pool a worker there. Threads may share it."""

    def __init__(self, address: str | None, size: int = EPISODES_PER_WORKER) -> None:
        self._default = Request.default()
        connection.connect(address)
        self._size = size
        self._lock = threading.RLock()
        self._workers: list[Worker] = []
        self._reservations: set[Reservation] = set()
        self._told: dict[Request, float] = {}
        self._shipper = Shipper()
        self._nodes: list[Node] = []
        self._nodes_read = -math.inf

    def nodes(self) -> list[Node]:
        """The living nodes, as of at most a moment ago."""
        if time.monotonic() - self._nodes_read > 0.2:
            self._nodes, self._nodes_read = connection.nodes(), time.monotonic()
        return self._nodes

    def reserve(self, task: Task, node: str | None = None) -> Reservation:
        """Ask Ray for one episode's resources. Raises `Unsupported` if no new node could help."""
        if node is None and (only := connection.only_node(self.nodes())):
            node = only.id
        request = Request.of(task)
        if node is not None:
            check_one(task, [each for each in self.nodes() if each.id == node])
        elif not request.bundle:
            request = self._default
        with self._lock:
            self._reservations.add(reservation := Reservation(task, request, node))
        return reservation

    def wait(self, reservations: Collection[Reservation], calls: Iterable[Any] = ()) -> list[Any]:
        """Wait up to a second for a reservation to advance or a call to end. Returns the calls that have ended."""
        waiting = {each.pending: each for each in reservations if each.grant is None}
        ready = finished([*waiting, *calls], 1 if len(waiting) == len(reservations) else 0)
        for reference in ready:
            if reference in waiting:
                waiting[reference].advance()
        self._tell(waiting.values())
        return [reference for reference in ready if reference not in waiting]

    def slot(self, reservation: Reservation) -> Slot:
        """Room in a new or running worker, for a reservation that Ray has granted."""
        grant = reservation.grant
        assert grant is not None
        with self._lock:
            self._workers = [worker for worker in self._workers if not worker.lost]
            worker = next((w for w in self._workers if w.node == grant.node and w.slots < self._size), None)
            if worker is None:
                worker = Worker(grant.node, self._size)
                self._workers.append(worker)
            worker.slots += 1
        return Slot(worker, grant.gpu_ids, reservation)

    def slots(self, wanted: Mapping[_K, tuple[Task, str | None]], seconds: float) -> dict[_K, Slot | SetupError]:
        """A slot for each task, on its node if it has one, or why not. It gives up after `seconds` without a grant.

        All are asked for at once, so that an autoscaler sees the whole demand.
        """
        found: dict[_K, Slot | SetupError] = {}
        asked: dict[_K, Reservation] = {}
        try:
            for key, (task, node) in wanted.items():
                try:
                    asked[key] = self.reserve(task, node)
                except Unsupported as error:
                    found[key] = error
            deadline = time.monotonic() + seconds
            while asked and time.monotonic() < deadline:
                self.wait(asked.values())
                for key in [key for key, reservation in asked.items() if reservation.grant]:
                    found[key] = self.slot(asked[key])
                    del asked[key]
                    deadline = time.monotonic() + seconds
            return found | {key: self._refusal(each, len(asked), seconds) for key, each in asked.items()}
        except BaseException:
            for slot in found.values():
                if isinstance(slot, Slot):
                    self.vacate(slot)
            raise
        finally:
            for reservation in asked.values():
                self.release(reservation)

    def vacate(self, slot: Slot) -> None:
        with self._lock:
            slot.worker.slots -= 1
            slot.worker.last_left = time.monotonic()
        if slot.worker.lost:  # Its node may be gone too.
            self._nodes_read = -math.inf
        self.release(slot.reservation)

    def stop_idle(self, seconds: float) -> None:
        """An autoscaler keeps any node on which an actor lives."""
        with self._lock:
            for worker in self._workers:
                if not worker.slots and time.monotonic() - worker.last_left > seconds:
                    worker.stop("The Ray worker was idle.")

    def ship_task(self, task: Task, slot: Slot) -> tuple[ShippedTask, list[Shipment]]:
        if connection.is_own(slot.worker.node):
            return ShippedTask(task), []
        with self._lock:
            shipped, shipment = self._shipper.task(task)
        return shipped, [shipment]

    def ship_file(self, path: Path, slot: Slot) -> tuple[ShippedFile, list[Shipment]]:
        if connection.is_own(slot.worker.node):
            return ShippedFile(path.absolute()), []
        with self._lock:
            shipped, shipment = self._shipper.file(path)
        return shipped, [shipment]

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop("The Ray worker was closed.")
        for reservation in list(self._reservations):
            self.release(reservation)
        self._shipper.clear()

    def release(self, reservation: Reservation) -> None:
        with self._lock:
            self._reservations.discard(reservation)
            reservation.close()

    def _tell(self, waiting: Iterable[Reservation]) -> None:
        now = time.monotonic()
        with self._lock:
            for each in waiting:
                told = now - self._told.get(each.request, -math.inf) < _REMINDER_SECONDS
                if not (told or each.grant or now - each.made < QUIET_SECONDS):
                    self._told[each.request] = now
                    count = sum(not other.grant and other.request == each.request for other in self._reservations)
                    _log.warning("Episodes that wait for Ray: %d. %s", count, each.hindrance(self.nodes()))

    def _refusal(self, reservation: Reservation, count: int, seconds: float) -> SetupError:
        kind = SetupError if any(map(reservation.request.fits, self.nodes())) else Unsupported
        return kind(
            f"{reservation.hindrance(self.nodes())} Envs that got no room within {seconds:g} s: {count}. "
            "Add nodes, end other work on the cluster, ask for less, or raise wait_seconds."
        )


def finished(references: Iterable[Any], timeout: float | None) -> list[Any]:
    """All the references that are ready, after waiting that long for the first."""
    import ray

    connection.require_connection()
    ready, rest = ray.wait(list(references), timeout=timeout)
    return ready + ray.wait(rest, num_returns=len(rest), timeout=0)[0] if ready and rest else ready


def worker_size(episodes: int) -> int:
    """How many of so many episodes share a worker.

    A worker takes as long to start as about 50 sandboxes, and more than two to a core step no faster. On a cluster,
    the reservations already bound how many episodes a core gets.
    """
    node = connection.only_node(connection.nodes())
    shared = math.ceil(episodes / max(1, 2 * node.resources.get("CPU", 0))) if node else 0
    return min(max(shared, EPISODES_PER_WORKER), _MOST_PER_WORKER)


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

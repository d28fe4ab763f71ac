"""Run whole episodes on the cluster, or one function on every node."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from envdeploy.distributed.cluster import connection
from envdeploy.distributed.workers.actor import Call
from envdeploy.distributed.workers.pool import ATTEMPTS, Pool, Slot, Worker, cannot_start, check_count, finished
from envdeploy.distributed.workers.resources import Reservation
from envdeploy.distributed.workers.shipping import ShippedFile, ShippedTask
from envdeploy.tasks import Task

T = TypeVar("T")

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Job:
    """One episode's work. On the node, `task` and `agent_file` are that node's copies, and `gpu_ids` is filled."""

    task: Task
    payload: Any = None
    agent_file: Path | None = None
    gpu_ids: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Outcome:
    """What a job returned, or in `fault` why its worker died."""

    job: Job
    value: Any = None
    fault: str = ""


@dataclass(frozen=True)
class NodeResult(Generic[T]):
    """What a function returned on a node, or in `error` why it did not."""

    node: str
    value: T | None = None
    error: str = ""


def run_jobs(
    function: Callable[[Job], Any], jobs: Iterable[Job], *, workers: int, address: str | None = None
) -> Generator[Outcome, None, None]:
    """Run `function` on each job, `workers` at a time in threads of Ray actors, and yield outcomes as they come.

    No job is run twice. An exception from `function` is raised here. Closing the generator ends the workers.
    """
    check_count("workers", workers)
    remaining = iter(jobs)
    if (job := next(remaining, None)) is None:
        return
    with contextlib.closing(Pool(address)) as pool:
        job_queue = _JobQueue(pool, function)
        job_queue.add(job)
        while True:
            while len(job_queue) < workers and (job := next(remaining, None)) is not None:
                job_queue.add(job)
            if not job_queue:
                return
            yield from job_queue.advance()


def on_every_node(
    function: Callable[[], T], *, address: str | None = None, seconds: float = 600
) -> list[NodeResult[T]]:
    """Run `function` once on each living node, side by side. A node that fails spoils only its own result."""
    connection.connect(address)
    call, deadline = Call.to(function), time.monotonic() + seconds
    results: list[NodeResult[T]] = []
    with contextlib.ExitStack() as stack:
        started = []
        for node in connection.nodes():
            worker = Worker(node.id, 1)
            stack.callback(worker.stop, "The Ray worker was closed.")
            started.append((node, worker, worker.submit([call])))
        for node, worker, reference in started:
            if not finished([reference], max(0, deadline - time.monotonic())):
                results.append(NodeResult(node.name, error=f"No answer within {seconds:g} s."))
                continue
            (reply,) = worker.replies(reference, 1)
            error = reply.lost if reply.error is None else f"{type(reply.error).__name__}: {reply.error}"
            results.append(NodeResult(node.name, reply.value, error))
    return results


@dataclass(eq=False)
class _QueuedJob:
    job: Job
    number: int = 1
    reservation: Reservation | None = None


class _JobQueue:
    """The jobs under way: waiting for resources, or running."""

    def __init__(self, pool: Pool, function: Callable[[Job], Any]) -> None:
        self._pool = pool
        self._function = function
        self._waiting: list[_QueuedJob] = []
        self._running: dict[Any, tuple[_QueuedJob, Slot]] = {}

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    def add(self, job: Job, number: int = 1) -> None:
        self._waiting.append(_QueuedJob(job, number, self._pool.reserve(job.task)))

    def advance(self) -> Generator[Outcome, None, None]:
        """Start what can start, then yield what ends within a moment."""
        self._waiting = [attempt for attempt in self._waiting if not self._start(attempt)]
        if not self._running:
            time.sleep(_POLL_SECONDS)
            return
        ended = []
        for reference in finished(self._running, _POLL_SECONDS if self._waiting else None):
            attempt, slot = self._running.pop(reference)
            (reply,) = slot.worker.replies(reference, 1)
            ended.append((attempt, slot, reply))
            if reply.error is None and (not reply.lost or slot.worker.ever_started()):
                yield Outcome(attempt.job, reply.value, reply.lost)
        # Whatever may raise comes second, so that no finished episode is lost to it.
        for attempt, slot, reply in ended:
            if reply.error is not None:
                raise reply.error
            self._pass_on(slot)
            if reply.lost and not slot.worker.ever_started():
                if attempt.number == ATTEMPTS:
                    raise cannot_start(reply.lost)
                self.add(attempt.job, attempt.number + 1)

    def _pass_on(self, slot: Slot) -> None:
        """Ray would grant the resources in any order, and needs a new process to say which GPUs they are."""
        if self._waiting and slot.suits(self._waiting[0].job.task):
            attempt = self._waiting.pop(0)
            self._pool.release(attempt.reservation)
            self._start(attempt, slot)
        else:
            self._pool.vacate(slot)

    def _start(self, attempt: _QueuedJob, slot: Slot | None = None) -> bool:
        job = attempt.job
        if (slot := slot or self._pool.slot(job.task, attempt.reservation)) is None:
            return False
        task, shipments = self._pool.ship_task(job.task, slot)
        agent, more = (None, []) if job.agent_file is None else self._pool.ship_file(Path(job.agent_file), slot)
        sent = dataclasses.replace(job, gpu_ids=slot.gpu_ids)
        call = Call.to(_run_on_node, self._function, sent, task, agent, shipments=shipments + more)
        self._running[slot.worker.submit([call])] = attempt, slot
        return True


def _run_on_node(function: Callable[[Job], Any], job: Job, task: ShippedTask, agent: ShippedFile | None) -> Any:
    return function(dataclasses.replace(job, task=task.open(), agent_file=agent.open() if agent else None))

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
from envdeploy.distributed.workers.resources import Request, Reservation, positive_setting
from envdeploy.distributed.workers.shipping import ShippedFile, ShippedTask
from envdeploy.errors import Unsupported
from envdeploy.tasks import Task

T = TypeVar("T")

IDLE_SECONDS = 30.0
NODE_WAIT = "ENVDEPLOY_NODE_WAIT_SECONDS"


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
    function: Callable[[Job], Any],
    jobs: Iterable[Job],
    *,
    workers: int,
    address: str | None = None,
    too_large: Callable[[Job, Unsupported], None] | None = None,
) -> Generator[Outcome, None, None]:
    """Run `function` on each job in threads of Ray actors, and yield outcomes as they come.

    At most `workers` jobs run or wait in Ray at a time, and none is run twice. An exception from `function` is raised
    here. So is `Unsupported` for a job that no node comes for, unless `too_large` is there to be told instead. Closing
    the generator ends the workers.
    """
    check_count("workers", workers)
    node_wait = positive_setting(NODE_WAIT, 600)
    remaining = iter(jobs)
    if (job := next(remaining, None)) is None:
        return
    with contextlib.closing(Pool(address)) as pool:
        under_way = _JobsUnderWay(pool, function, node_wait, too_large)
        under_way.add(job)
        while True:
            while len(under_way) < workers and (job := next(remaining, None)) is not None:
                under_way.add(job)
            if not under_way:
                return
            yield from under_way.advance()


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


@dataclass(frozen=True)
class _Attempt:
    job: Job
    number: int


class _JobsUnderWay:
    """Each waits in Ray's queue, or runs where Ray has put it."""

    def __init__(
        self,
        pool: Pool,
        function: Callable[[Job], Any],
        node_wait: float,
        too_large: Callable[[Job, Unsupported], None] | None,
    ) -> None:
        self._pool, self._function, self._node_wait, self._too_large = pool, function, node_wait, too_large
        self._waiting: dict[Reservation, _Attempt] = {}
        self._running: dict[Any, tuple[_Attempt, Slot]] = {}
        self._without_node_since: dict[Request, float] = {}

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    def add(self, job: Job, number: int = 1) -> None:
        try:
            self._waiting[self._pool.reserve(job.task)] = _Attempt(job, number)
        except Unsupported as error:
            self._refuse(job, error)

    def advance(self) -> Generator[Outcome, None, None]:
        """Start what Ray has placed, then yield what ends within a moment."""
        for reservation in [each for each in self._waiting if each.grant]:
            self._without_node_since.pop(reservation.request, None)
            self._start(self._waiting.pop(reservation), self._pool.slot(reservation))
        ended = []
        for reference in self._pool.wait(self._waiting, self._running):
            attempt, slot = self._running.pop(reference)
            (reply,) = slot.worker.replies(reference, 1)
            ended.append((attempt, slot, reply))
            if reply.error is None and (not reply.lost or slot.worker.ever_started()):
                yield Outcome(attempt.job, reply.value, reply.lost)
        # Whatever may raise comes second, so that no finished episode is lost to it.
        for attempt, slot, reply in ended:
            if reply.error is not None:
                raise reply.error
            self._pool.vacate(slot)
            if reply.lost and not slot.worker.ever_started():
                if attempt.number == ATTEMPTS:
                    raise cannot_start(reply.lost)
                self.add(attempt.job, attempt.number + 1)
        self._refuse_overdue()
        self._pool.stop_idle(IDLE_SECONDS)

    def _start(self, attempt: _Attempt, slot: Slot) -> None:
        job = attempt.job
        task, shipments = self._pool.ship_task(job.task, slot)
        agent, more = (None, []) if job.agent_file is None else self._pool.ship_file(Path(job.agent_file), slot)
        sent = dataclasses.replace(job, gpu_ids=slot.gpu_ids)
        call = Call.to(_run_on_node, self._function, sent, task, agent, shipments=shipments + more)
        self._running[slot.worker.submit([call])] = attempt, slot

    def _refuse_overdue(self) -> None:
        """The time counts for a size and not for a job, or each job of that size would wait it out anew."""
        now = time.monotonic()
        for request in {each.request for each in self._waiting if not each.grant}:
            if any(map(request.fits, self._pool.nodes())):
                self._without_node_since.pop(request, None)
            elif now - self._without_node_since.setdefault(request, now) > self._node_wait:
                for each in [each for each in self._waiting if each.request == request and not each.grant]:
                    self._pool.release(each)
                    advice = f"None came within {self._node_wait:g} s. Add one, ask for less, or raise {NODE_WAIT}."
                    error = Unsupported(f"{each.hindrance(self._pool.nodes())} {advice}")
                    self._refuse(self._waiting.pop(each).job, error)

    def _refuse(self, job: Job, error: Unsupported) -> None:
        # A task that names no limits is not too large: the cluster has no node for any task.
        if self._too_large is None or not Request.of(job.task).bundle:
            raise error
        self._too_large(job, error)


def _run_on_node(function: Callable[[Job], Any], job: Job, task: ShippedTask, agent: ShippedFile | None) -> Any:
    return function(dataclasses.replace(job, task=task.open(), agent_file=agent.open() if agent else None))

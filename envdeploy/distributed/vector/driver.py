"""A vector env's envs, each going through its steps and autoresets at its own pace."""

import secrets
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gymnasium.vector import AutoresetMode

from envdeploy.distributed.cluster.connection import only_node
from envdeploy.distributed.vector import worker_envs
from envdeploy.distributed.vector.remote_env import RemoteEnv, Transition
from envdeploy.distributed.vector.schedule import Schedule, Start
from envdeploy.distributed.vector.snapshots import Snapshots
from envdeploy.distributed.workers.actor import Call, CallResult
from envdeploy.distributed.workers.pool import ATTEMPTS, Pool, Slot, Worker, cannot_start, finished
from envdeploy.distributed.workers.resources import check_together
from envdeploy.episode import Snapshot
from envdeploy.errors import EnvDeployError, Fault, SetupError
from envdeploy.tasks import Task

_CLOSE_SECONDS = 30


@dataclass(frozen=True)
class _Reset:
    """A reset under way. `after` is the step that it follows under same-step autoreset."""

    start: Start
    task: Task
    node: str | None = None
    after: Transition | None = None
    attempt: int = 1


class VectorDriver:
    """An env is idle, or `busy` with a call, or has its result in `ready` until the caller takes it."""

    def __init__(
        self,
        pool: Pool,
        envs: Sequence[RemoteEnv],
        schedule: Schedule,
        mode: AutoresetMode,
        wait_seconds: float,
    ) -> None:
        self.envs = envs
        self.busy: dict[int, _Reset | None] = {}
        self.ready: dict[int, Transition | BaseException] = {}
        self._pool = pool
        self._schedule = schedule
        self._mode = mode
        self._wait_seconds = wait_seconds
        self._snapshots = Snapshots(pool)
        self._flying: dict[Any, tuple[Worker, list[int]]] = {}

    def reset(self, starts: Mapping[int, Start]) -> None:
        resets = {index: self._plan(index, start) for index, start in starts.items()}
        if node := only_node(self._pool.nodes()):
            check_together([resets[i].task if i in resets else env.task for i, env in enumerate(self.envs)], node)
        for error in self._seat({index: (reset.task, reset.node) for index, reset in resets.items()}).values():
            raise error
        calls = {index: (self.envs[index].resetting(reset.start), reset) for index, reset in resets.items()}
        self._launch(calls, together=True)

    def step(self, actions: Mapping[int, Any], *, together: bool) -> None:
        """`together` makes one Ray call a worker: quicker, but each env then waits for the slowest of its worker."""
        calls: dict[int, tuple[Call, _Reset | None]] = {}
        for index, action in actions.items():
            if self.envs[index].running and not self.envs[index].worker.lost:
                calls[index] = self.envs[index].calling(worker_envs.step, action), None
        resets: dict[int, _Reset] = {}
        for index in actions:
            if index in calls:
                continue
            if self.envs[index].running:
                resets |= self._stepped(index, CallResult(lost=self.envs[index].worker.lost))
            else:
                resets[index] = self._plan(index, self._schedule.autoreset(index))
        self._launch(calls | self._restart(resets), together=together)

    def wait(self, enough: Callable[[], bool], timeout: float | None = None, *, together: bool = False) -> None:
        """Take in the replies that have come, and more until there are `enough` or the time is up."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self._flying:
            left = 0 if enough() else None if deadline is None else max(0, deadline - time.monotonic())
            due: dict[int, _Reset] = {}
            for reference in finished(self._flying, left):
                due |= self._land(reference)
            self._launch(self._restart(due), together=together)
            if left == 0 or enough():
                return

    def settle(self, indices: Collection[int], *, together: bool = False) -> None:
        self.wait(lambda: self.busy.keys().isdisjoint(indices), together=together)

    def call(self, function: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> list[Any]:
        """Run a function of `worker_envs` on some envs, after any step that they are in."""
        self.settle(arguments)
        idle = {index: (self.envs[index].task, None) for index in arguments if not self.envs[index].running}
        for error in self._seat(idle).values():
            raise error
        replies = self._run({index: self.envs[index].calling(function, *given) for index, given in arguments.items()})
        for index, reply in replies.items():
            if reply.lost:
                raise Fault(f"Env {index} is gone until its next reset. {reply.lost}")
            if reply.error is not None:
                raise reply.error
        return [replies[index].value for index in arguments]

    def snapshot(self, indices: Iterable[int]) -> list[Snapshot]:
        keys = {index: secrets.token_hex(8) for index in indices}
        taken = self.call(worker_envs.snapshot, {index: (key,) for index, key in keys.items()})
        for (index, key), snapshot in zip(keys.items(), taken, strict=True):
            self._snapshots.track(snapshot, key, self.envs[index].worker, self.envs[index].task)
        return taken

    def close(self) -> None:
        """An env in mid-step is not waited for: its worker's death ends its sandbox."""
        import ray

        try:
            if ray.is_initialized():
                idle = [index for index, env in enumerate(self.envs) if env.slot and index not in self.busy]
                closing = list(self._submit({index: self.envs[index].closing() for index in idle}, together=True))
                ray.wait(closing, num_returns=len(closing) or 1, timeout=_CLOSE_SECONDS)
        finally:
            self._flying.clear()
            self._pool.close()

    def _plan(self, index: int, start: Start, after: Transition | None = None) -> _Reset:
        if start.snapshot is None:
            return _Reset(start, start.task or self.envs[index].task, None, after)
        origin = self._snapshots.origin(start.snapshot)
        return _Reset(start, origin.task, origin.node, after)

    def _restart(self, resets: Mapping[int, _Reset]) -> dict[int, tuple[Call, _Reset | None]]:
        """Resets that the caller did not ask for, so that a failure is that env's result."""
        refused = self._seat({index: (reset.task, reset.node) for index, reset in resets.items()})
        self.ready.update(refused)
        calls: dict[int, tuple[Call, _Reset | None]] = {}
        for index in (index for index in resets if index not in refused):
            try:
                calls[index] = self.envs[index].resetting(resets[index].start), resets[index]
            except EnvDeployError as error:
                self.ready[index] = error
        return calls

    def _seat(self, wanted: Mapping[int, tuple[Task, str | None]]) -> dict[int, SetupError]:
        """Give each env a slot that suits its task and node. Returns why some got none."""
        moving = {index: place for index, place in wanted.items() if not self.envs[index].suits(*place)}
        if not moving:
            return {}
        # All leave before any sits down, or two envs that swap tasks would wait for each other's resources.
        self._leave(list(moving))
        refused = {}
        for index, slot in self._pool.slots(moving, self._wait_seconds).items():
            if isinstance(slot, Slot):
                self.envs[index].take_slot(slot)
            else:
                refused[index] = slot
        return refused

    def _leave(self, indices: Sequence[int]) -> None:
        self._run({index: self.envs[index].closing() for index in indices if self.envs[index].slot})
        for index in indices:
            self.envs[index].leave_slot()

    def _land(self, reference: Any) -> dict[int, _Reset]:
        """Take in one reply, and return the resets that it makes due."""
        worker, indices = self._flying[reference]
        replies = worker.replies(reference, len(indices))
        del self._flying[reference]
        resets = [self.busy.pop(index) for index in indices]
        due: dict[int, _Reset] = {}
        for index, reset, reply in zip(indices, resets, replies, strict=True):
            due |= self._stepped(index, reply) if reset is None else self._was_reset(index, reset, reply)
        return due

    def _stepped(self, index: int, reply: CallResult) -> dict[int, _Reset]:
        env = self.envs[index]
        if reply.error is not None:
            self.ready[index] = reply.error
            return {}
        if reply.lost:
            transition = env.faulted(reply.lost)
        else:
            observation, reward, terminated, truncated, info = reply.value
            transition = Transition(observation, info, reward, terminated, truncated)
        env.last, env.running = transition, not transition.ended
        if transition.ended and self._mode == AutoresetMode.SAME_STEP:
            return {index: self._plan(index, self._schedule.autoreset(index), after=transition)}
        self.ready[index] = transition
        return {}

    def _was_reset(self, index: int, reset: _Reset, reply: CallResult) -> dict[int, _Reset]:
        env = self.envs[index]
        env.running = False
        if reply.lost and reset.attempt < ATTEMPTS:  # No episode had begun, so there is nothing to fault.
            return {index: replace(reset, attempt=reset.attempt + 1)}
        if reply.lost or reply.error is not None:
            self.ready[index] = reply.error or cannot_start(reply.lost)
            env.doubts_task = True
            return {}
        observation, info, env.carried.random = reply.value
        env.task, env.built, env.running, env.doubts_task = reset.task, True, True, False
        env.last = Transition(observation, info)
        after = reset.after
        self.ready[index] = replace(after, observation=observation, info=info, final=after) if after else env.last
        return {}

    def _launch(self, calls: Mapping[int, tuple[Call, _Reset | None]], *, together: bool) -> None:
        self._snapshots.forget_dropped()
        # A worker that is already known to be lost fails these at once, like any other.
        self._flying.update(self._submit({index: call for index, (call, _) in calls.items()}, together=together))
        self.busy.update({index: reset for index, (_, reset) in calls.items()})

    def _run(self, calls: Mapping[int, Call]) -> dict[int, CallResult]:
        replies: dict[int, CallResult] = {}
        for reference, (worker, indices) in self._submit(calls, together=True).items():
            replies.update(zip(indices, worker.replies(reference, len(indices)), strict=True))
        return replies

    def _submit(self, calls: Mapping[int, Call], *, together: bool) -> dict[Any, tuple[Worker, list[int]]]:
        batches: dict[object, list[int]] = {}
        for index in calls:
            batches.setdefault(self.envs[index].worker if together else index, []).append(index)
        sent = {}
        for indices in batches.values():
            worker = self.envs[indices[0]].worker
            sent[worker.submit([calls[index] for index in indices])] = worker, indices
        return sent

"""Episodes in Ray workers, each driven by a thread of its own. A vector env has one driver for all."""

import _thread
import weakref
from typing import Any

from envdeploy.distributed.vector import worker_envs
from envdeploy.distributed.vector.remote_env import RemoteEnv
from envdeploy.distributed.vector.schedule import Start
from envdeploy.distributed.workers.actor import Call, CallResult
from envdeploy.distributed.workers.pool import ATTEMPTS, Pool, Slot, cannot_start
from envdeploy.errors import Fault
from envdeploy.tasks import Task


class EnvOnRay:
    """One episode. `step` raises Fault if its worker has died."""

    def __init__(self, pool: Pool, recipe: worker_envs.EnvRecipe, task: Task, seconds: float) -> None:
        self._remote = RemoteEnv(pool, recipe, task)
        self._pool, self._seconds = pool, seconds
        weakref.finalize(self, _close_later, self._remote).atexit = False

    def reset(self, *, seed: int) -> Any:
        for _ in range(ATTEMPTS):
            self.close()
            (slot,) = self._pool.slots({self: (self._remote.task, None)}, self._seconds).values()
            if not isinstance(slot, Slot):
                raise slot
            self._remote.take_slot(slot)
            if not (reply := _call(self._remote, self._remote.resetting(Start(seed)))).lost:
                self._remote.built = True
                return reply.value[:2]
        raise cannot_start(reply.lost)

    def step(self, action: str) -> Any:
        if (reply := _call(self._remote, self._remote.calling(worker_envs.step, action))).lost:
            raise Fault(reply.lost)
        return reply.value

    def close(self) -> None:
        _close(self._remote)


def _close(remote: RemoteEnv) -> None:
    import ray

    try:
        if remote.slot and ray.is_initialized():
            _call(remote, remote.closing())
    finally:
        remote.leave_slot()


def _close_later(remote: RemoteEnv) -> None:
    """For an episode that was dropped unclosed. The garbage collector may hold any lock, so another thread does it."""
    if remote.slot:
        _thread.start_new_thread(_close, (remote,))


def _call(remote: RemoteEnv, call: Call) -> CallResult:
    worker = remote.worker
    [reply] = [CallResult(lost=worker.lost)] if worker.lost else worker.replies(worker.submit([call]), 1)
    if reply.error is not None:
        raise reply.error
    return reply

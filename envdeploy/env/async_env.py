"""The environment for programs that run an event loop."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from envdeploy.env.deploy_env import DeployEnv, TaskName
from envdeploy.episode.history import Info, Observation, Snapshot
from envdeploy.errors import UsageError
from envdeploy.sandbox.shell import cancelling

_Result = TypeVar("_Result")


class AsyncDeployEnv:
    """A `DeployEnv`, here as `unwrapped`, whose calls are awaited. Cancelling one closes the episode."""

    def __init__(self, task: TaskName | None = None, **options: Any) -> None:
        self.unwrapped = DeployEnv(task, **options)
        # The loop's own pool has only a few threads, and a step may hold one for minutes.
        self._thread = ThreadPoolExecutor(1, "envdeploy-episode")
        self._running: tuple[Future[Any], threading.Event] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        return await self._call(lambda: self.unwrapped.reset(seed=seed, options=options))

    async def step(self, action: str) -> tuple[Observation, float, bool, bool, Info]:
        return await self._call(lambda: self.unwrapped.step(action))

    async def snapshot(self) -> Snapshot:
        return await self._call(self.unwrapped.snapshot)

    async def fork(self) -> "AsyncDeployEnv":
        twin = AsyncDeployEnv()
        twin.unwrapped = await self._call(self.unwrapped.fork)
        return twin

    async def close(self) -> None:
        """A call that is still running raises UsageError."""
        if self._running:
            self._running[1].set()
        await asyncio.shield(asyncio.wrap_future(self._thread.submit(self.unwrapped.close)))

    async def _call(self, function: Callable[[], _Result]) -> _Result:
        if self._running and not self._running[0].done():
            raise UsageError("Another call to this env is running. Await that one, or use fork() for a second env.")
        stop = threading.Event()

        def run() -> _Result:
            token = cancelling.wanted.set(stop)
            try:
                return function()
            except cancelling.Cancelled:
                raise UsageError("The env was closed during this call.") from None
            finally:
                cancelling.wanted.reset(token)

        self._running = (future := self._thread.submit(run)), stop
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            with contextlib.suppress(asyncio.CancelledError):  # It closes all the same.
                await self.close()
            raise

"""Where a vector env's snapshots lie, and letting their workers drop those that the driver has dropped."""

import weakref
from collections import deque
from dataclasses import dataclass

from envdeploy.distributed.jobs import on_every_node
from envdeploy.distributed.vector import worker_envs
from envdeploy.distributed.workers.actor import Call
from envdeploy.distributed.workers.pool import Pool, Worker
from envdeploy.episode import Snapshot
from envdeploy.errors import UsageError
from envdeploy.sandbox import node_name
from envdeploy.tasks import Task


@dataclass(frozen=True)
class Origin:
    """The Ray node that holds a snapshot, and its task as the driver knows it."""

    node: str
    task: Task


# For every vector env of this process: a snapshot may go from one to another.
_origins: weakref.WeakKeyDictionary[Snapshot, Origin] = weakref.WeakKeyDictionary()


class Snapshots:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._dropped: deque[tuple[Worker, str]] = deque()
        self._nodes: dict[str, str] = {}

    def track(self, snapshot: Snapshot, key: str, worker: Worker, task: Task) -> None:
        _origins[snapshot] = Origin(worker.node, task)
        # A finalizer can run inside any call to Ray, so it makes none itself.
        weakref.finalize(snapshot, self._dropped.append, (worker, key))

    def forget_dropped(self) -> None:
        keys: dict[Worker, list[str]] = {}
        while self._dropped:
            worker, key = self._dropped.popleft()
            keys.setdefault(worker, []).append(key)
        for worker, its_keys in keys.items():
            if not worker.lost:
                worker.submit([Call.to(worker_envs.forget, its_keys)])

    def origin(self, snapshot: Snapshot) -> Origin:
        origin = _origins.get(snapshot) or Origin(self._find(snapshot.node), snapshot.task)
        if origin.node not in {node.id for node in self._pool.nodes()}:
            raise UsageError(f"This snapshot stays on {snapshot.node}, which is not a living node of the Ray cluster.")
        return origin

    def _find(self, name: str) -> str:
        """The Ray id of a node, for a snapshot that a plain env took."""
        if name not in self._nodes:
            self._nodes.update(result.value for result in on_every_node(_names) if result.value)
        return self._nodes.get(name, "")


def _names() -> tuple[str, str]:
    import ray

    return node_name(), ray.get_runtime_context().get_node_id()

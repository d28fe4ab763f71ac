"""What a task asks of Ray, whether the cluster can ever give it, and holding it."""

import os
import weakref
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from envdeploy.distributed.cluster import connection
from envdeploy.distributed.cluster.connection import Node
from envdeploy.errors import Unsupported
from envdeploy.tasks import Task, load

# The groups of vector envs that were dropped unclosed. The garbage collector must not call Ray itself.
_abandoned: deque[Any] = deque()


@dataclass(frozen=True)
class Request:
    cpus: float = 0
    memory_mb: float = 0
    gpus: float = 0

    @classmethod
    def of(cls, task: Task) -> "Request":
        return cls(task.limits.cpus or 0, task.limits.memory_mb or 0, task.limits.gpus)

    @property
    def bundle(self) -> dict[str, float]:
        """In Ray's words. Empty for a task that names no limit."""
        amounts = {"CPU": self.cpus, "memory": self.memory_mb * 2**20, "GPU": self.gpus}
        return {name: amount for name, amount in amounts.items() if amount}

    def copies_on(self, node: Node) -> int:
        """How many such requests the node holds when nothing else runs there."""
        return min(int(node.resources.get(name, 0) / amount + 1e-9) for name, amount in self.bundle.items())

    def __str__(self) -> str:
        amounts = {"cpus": self.cpus, "memory_mb": self.memory_mb, "gpus": self.gpus}
        return ", ".join(f"{name} = {amount:.10g}" for name, amount in amounts.items() if amount)


def check_fit(tasks: Iterable[str | os.PathLike[str] | Task], address: str | None = None) -> None:
    """Raise `Unsupported` if one of the tasks asks for more than any node has."""
    loaded = [load(task) for task in tasks]
    connection.connect(address)
    nodes = connection.nodes()
    for task in loaded:
        check_one(task, nodes)


def check_one(task: Task, nodes: Sequence[Node]) -> None:
    request = Request.of(task)
    if request.bundle and not any(request.copies_on(node) for node in nodes):
        raise Unsupported(
            f"Task {task.name} asks for {request}, and no Ray node has that much. {_offer(nodes)} "
            "Add a larger node, or lower the task's [limits]."
        )


def check_together(tasks: Sequence[Task], nodes: Sequence[Node]) -> None:
    """Raise `Unsupported` if the tasks surely cannot all run at once, as a vector env's must."""
    for task in tasks:
        check_one(task, nodes)
    counts = Counter(request for request in map(Request.of, tasks) if request.bundle)
    total = Request(*(sum(getattr(r, name) * n for r, n in counts.items()) for name in ("cpus", "memory_mb", "gpus")))
    too_much = any(
        amount > 1e-9 + sum(n.resources.get(name, 0) for n in nodes) for name, amount in total.bundle.items()
    )
    if too_much or any(count > sum(map(request.copies_on, nodes)) for request, count in counts.items()):
        raise Unsupported(
            f"These {len(tasks)} envs ask for {total} together, which the Ray cluster cannot hold at once. "
            f"{_offer(nodes)} Use fewer envs, add nodes, or lower the tasks' [limits]."
        )


def _offer(nodes: Sequence[Node]) -> str:
    sizes = Counter(
        f"cpus = {has.get('CPU', 0):g}, memory_mb = {int(has.get('memory', 0)) >> 20}, gpus = {has.get('GPU', 0):g}"
        for has in (node.resources for node in nodes)
    )
    return "Nodes: " + "; ".join(f"{count} with {size}" for size, count in sizes.most_common(5)) + "."


@dataclass(frozen=True)
class Grant:
    node: str
    gpu_ids: tuple[str, ...] = ()


class Reservation:
    """One episode's resources, as a placement group that runs nothing.

    An actor's own resources are fixed for its life, but it hosts many episodes, whose tasks change at any reset.
    """

    def __init__(self, request: Request, node: str | None = None) -> None:
        from ray.util import placement_group, remove_placement_group

        connection.require_connection()
        while _abandoned:
            remove_placement_group(_abandoned.popleft())
        self._request = request
        self._probe: Any = None
        where = None if node is None else [{"ray.io/node-id": node}]
        self._group = placement_group([request.bundle], bundle_label_selector=where)
        self._abandon = weakref.finalize(self, _abandoned.append, self._group)

    def poll(self) -> Grant | None:
        """Where Ray has put it, or None while it waits."""
        import ray
        from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

        connection.require_connection()
        if self._probe is None:
            table = ray.util.placement_group_table(self._group)
            if table.get("state") != "CREATED":
                return None
            if not self._request.gpus:
                return Grant(table["bundles_to_node_id"][0])
            # Ray names the devices only to what runs inside the group.
            inside = PlacementGroupSchedulingStrategy(self._group, placement_group_bundle_index=0)
            probe = ray.remote(num_cpus=0, num_gpus=self._request.gpus, scheduling_strategy=inside)(_assigned)
            self._probe = probe.remote()
        if not ray.wait([self._probe], timeout=0)[0]:
            return None
        try:
            return Grant(*ray.get(self._probe))
        except ray.exceptions.RayTaskError:
            raise
        except ray.exceptions.RayError:  # Its node died, and Ray is moving the group.
            self._probe = None
            return None

    def close(self) -> None:
        import ray

        if self._abandon.detach() and ray.is_initialized():
            ray.util.remove_placement_group(self._group)


def _assigned() -> tuple[str, tuple[str, ...]]:
    import ray

    return ray.get_runtime_context().get_node_id(), tuple(map(str, ray.get_gpu_ids()))

"""What an episode asks of Ray, and the reservation in which Ray queues, places and holds that."""

import math
import os
import time
import weakref
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from envdeploy.distributed.cluster import connection
from envdeploy.distributed.cluster.connection import Node
from envdeploy.errors import SetupError, Unsupported, UsageError
from envdeploy.tasks import Task, load

EPISODE_CPUS = "ENVDEPLOY_EPISODE_CPUS"
_LEAST_AMOUNT = 0.0001  # Ray counts no finer.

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

    @classmethod
    def default(cls) -> "Request":
        """For a task that names no limit. Ray neither queues nor scales for what asks for nothing."""
        return cls(cpus=positive_setting(EPISODE_CPUS, 0.25))

    @property
    def bundle(self) -> dict[str, float]:
        """In Ray's words. Empty for a task that names no limit."""
        amounts = {"CPU": self.cpus, "memory": self.memory_mb * 2**20, "GPU": self.gpus}
        return {name: amount for name, amount in amounts.items() if amount}

    def fits(self, node: Node) -> bool:
        """Whether the node holds this when nothing else runs there."""
        return all(amount <= node.resources.get(name, 0) + 1e-9 for name, amount in self.bundle.items())

    def __str__(self) -> str:
        amounts = {"cpus": self.cpus, "memory_mb": self.memory_mb, "gpus": self.gpus}
        return ", ".join(f"{name} = {amount:.10g}" for name, amount in amounts.items() if amount)


def positive_setting(variable: str, default: float) -> float:
    text = os.environ.get(variable, "").strip()
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not _LEAST_AMOUNT <= number < math.inf:
        raise UsageError(f"{variable} must be a number of at least {_LEAST_AMOUNT}, not {text!r}.")
    return number


def check_fit(tasks: Iterable[str | os.PathLike[str] | Task], address: str | None = None) -> None:
    """Raise `Unsupported` if the cluster cannot grow, and one of the tasks asks for more than it has."""
    loaded = [load(task) for task in tasks]
    connection.connect(address)
    if node := connection.only_node(connection.nodes()):
        for task in loaded:
            check_one(task, [node])


def fits_now(task: Task) -> bool:
    """Whether a running node is large enough for the task."""
    return any(map(Request.of(task).fits, connection.nodes()))


def check_one(task: Task, nodes: Sequence[Node]) -> None:
    request = Request.of(task)
    if request.bundle and not any(map(request.fits, nodes)):
        raise Unsupported(
            f"Task {task.name} asks for {request}, and no Ray node has that much. {_offer(nodes)} "
            "Use a larger node, or lower the task's [limits]."
        )


def check_together(tasks: Sequence[Task], node: Node) -> None:
    """Raise `Unsupported` if the tasks cannot all run on the node at once, as a vector env's must."""
    for task in tasks:
        check_one(task, [node])
    requests = [Request.of(task) for task in tasks]
    total = Request(*(sum(getattr(each, name) for each in requests) for name in ("cpus", "memory_mb", "gpus")))
    if not total.fits(node):
        raise Unsupported(
            f"These {len(tasks)} envs ask for {total} together, which the Ray cluster cannot hold at once. "
            f"{_offer([node])} Use fewer envs or a cluster, or lower the tasks' [limits]."
        )


def _offer(nodes: Sequence[Node]) -> str:
    sizes = Counter(
        f"cpus = {has.get('CPU', 0):g}, memory_mb = {int(has.get('memory', 0)) >> 20}, gpus = {has.get('GPU', 0):g}"
        for has in (node.resources for node in nodes)
    )
    listed = "; ".join(f"{count} with {size}" for size, count in sizes.most_common(5))
    return f"Nodes: {listed or 'none'}."


@dataclass(frozen=True)
class Grant:
    node: str
    gpu_ids: tuple[str, ...] = ()


class Reservation:
    """One episode's resources, as a placement group that runs nothing. An autoscaler sees it while it waits.

    An actor's own resources are fixed for its life, but it hosts many episodes, whose tasks change at any reset.
    Until there is a `grant`, call `advance` whenever the Ray reference `pending` is ready.
    """

    def __init__(self, task: Task, request: Request, node: str | None) -> None:
        from ray.util import placement_group, remove_placement_group

        connection.require_connection()
        while _abandoned:
            remove_placement_group(_abandoned.popleft())
        self.task, self.request, self.node, self.made = task, request, node, time.monotonic()
        self.grant: Grant | None = None
        self.pending: Any = None
        self._group: Any = None
        self._probing = False
        if node is not None and not request.bundle:
            self.grant = Grant(node)
            return
        where = None if node is None else [{"ray.io/node-id": node}]
        self._group = placement_group([request.bundle], bundle_label_selector=where)
        self._abandon = weakref.finalize(self, _abandoned.append, self._group)
        self.pending = self._group.ready()

    def advance(self) -> None:
        import ray
        from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

        connection.require_connection()
        table = ray.util.placement_group_table(self._group)
        probed, self._probing = self._probing, False
        if table["state"] == "REMOVED":
            raise SetupError(f"The placement group for an episode of {self.task.name} was removed while it waited.")
        if table["state"] != "CREATED":  # Its node died, and Ray is moving it.
            self.pending = self._group.ready()
        elif not self.request.gpus:
            self.grant = Grant(table["bundles_to_node_id"][0])
        elif probed and (grant := _answer(self.pending)) and grant.node == table["bundles_to_node_id"][0]:
            self.grant = grant
        else:
            # Ray names the devices only to what runs inside the group.
            inside = PlacementGroupSchedulingStrategy(self._group, placement_group_bundle_index=0)
            probe = ray.remote(num_cpus=0, num_gpus=self.request.gpus, scheduling_strategy=inside)(_assigned)
            self.pending, self._probing = probe.remote(), True

    def hindrance(self, nodes: Sequence[Node]) -> str:
        """Why it waits, for the user."""
        nodes = [node for node in nodes if self.node in (None, node.id)]
        default = "" if Request.of(self.task).bundle else f" (it names no limits, so {EPISODE_CPUS} applies)"
        lacking = "no node has that much free" if any(map(self.request.fits, nodes)) else "no Ray node has that much"
        return f"Task {self.task.name} asks for {self.request}{default}, and {lacking}. {_offer(nodes)}"

    def close(self) -> None:
        import ray

        if self._group is not None and self._abandon.detach() and ray.is_initialized():
            ray.util.remove_placement_group(self._group)


def _answer(probe: Any) -> Grant | None:
    import ray

    try:
        return Grant(*ray.get(probe))
    except ray.exceptions.RayTaskError:
        raise
    except ray.exceptions.RayError:  # Its node died.
        return None


def _assigned() -> tuple[str, tuple[str, ...]]:
    import ray

    return ray.get_runtime_context().get_node_id(), tuple(map(str, ray.get_gpu_ids()))

"""What has happened in an episode, and a point in it to start from again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from envdeploy.episode.actions.patches import FileChange
from envdeploy.episode.scoring.verdict import Verdict
from envdeploy.episode.variant import Variant
from envdeploy.errors import EnvDeployError, UsageError
from envdeploy.sandbox import node_name
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.protocol import Layer
from envdeploy.sandbox.shell.state import ShellState
from envdeploy.tasks import Network, Task

Observation = dict[str, Any]
Info = dict[str, Any]


@dataclass(frozen=True)
class StepCost:
    command_seconds: float = 0.0
    check_seconds: float = 0.0
    cache_misses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Exchange:
    """One step, or with `action` None the reset.

    `running` says that a command went on after it. A step that replied to one has in `reply` what it sent as input.
    """

    action: str | None
    observation: Mapping[str, Any]
    reward: float
    info: Mapping[str, Any]
    cost: StepCost = StepCost()
    changes: tuple[FileChange, ...] = ()
    running: bool = False
    reply: str | None = None


@dataclass(frozen=True)
class Progress:
    """How far an episode has come. `unchecked` says that something has changed since `verdict`."""

    seed: int
    verdict: Verdict
    steps: int = 0
    seconds: float = 0.0
    wall_seconds: float = 0.0
    unchecked: bool = False
    variant: Variant | None = None


class HeldLayer:
    """Unpickles anywhere. On the layer's own node the copy holds it too; elsewhere it only knows why it cannot."""

    def __init__(self, backend: str, layer: Layer) -> None:
        self._layer: Layer | str = layer
        self._origin = node_name(), backend, layer.ticket

    def get(self) -> Layer:
        if isinstance(self._layer, str):
            raise UsageError(f"This snapshot cannot be used here: {self._layer}.")
        return self._layer

    def __getstate__(self) -> tuple[Any, ...]:
        return self._origin

    def __setstate__(self, origin: tuple[Any, ...]) -> None:
        node, backend, ticket = self._origin = origin
        self._layer = f"it stays on its node, {node}"
        try:
            if node == node_name():
                self._layer = get_backend(backend).borrow(ticket)
                self._origin = node, backend, self._layer.ticket  # The copy outlives the original's hold.
        except EnvDeployError as error:
            self._layer = str(error).rstrip(".")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Files, directory, exported variables, seed, steps and time used, and score. The files go with the last copy."""

    task: Task = field(repr=False)
    node: str
    backend: str
    history: tuple[Exchange, ...] = field(repr=False)
    _network: Network = field(repr=False)
    _breakage_options: Mapping[str, Any] = field(repr=False)
    _layer: HeldLayer = field(repr=False)
    _state: ShellState = field(repr=False)
    _progress: Progress = field(repr=False)

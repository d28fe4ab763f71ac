"""The Ray actor: one process that runs many waiting calls at once, each in a thread."""

import contextlib
import os
import pickle
import socket
import sys
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import cloudpickle

from envdeploy.distributed.cluster.local import USER_HOME, import_path
from envdeploy.distributed.workers.shipping import Shipment
from envdeploy.errors import UsageError


@dataclass(frozen=True)
class Call:
    """A function with its arguments, and the files that must be on the node first.

    Calls and replies are pickled one by one, so that a bad one cannot spoil its batch.
    """

    pickled: bytes
    shipments: tuple[Shipment, ...] = ()

    @classmethod
    def to(cls, function: Callable[..., Any], *arguments: Any, shipments: Sequence[Shipment] = ()) -> "Call":
        return cls(_dumps((function, arguments), "What is sent to a Ray worker"), tuple(shipments))


@dataclass(frozen=True)
class CallResult:
    """What a call returned or raised, or why its worker is `lost`."""

    value: Any = None
    error: BaseException | None = None
    lost: str = ""


@dataclass(frozen=True)
class Surroundings:
    """The driver's settings, which workers take on in a Ray that the driver started."""

    variables: dict[str, str]
    folder: str
    path: list[str]

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(dict(os.environ), os.getcwd(), import_path())

    def adopt(self) -> None:
        for name in {*os.environ, *self.variables}:
            if name.startswith("RAY_"):
                continue
            if name in self.variables:
                os.environ[name] = self.variables[name]
            else:
                del os.environ[name]
        sys.path[:] = dict.fromkeys([*self.path, *sys.path])
        with contextlib.suppress(OSError):
            os.chdir(self.folder)


class EnvDeployWorker:
    def __init__(self, size: int, surroundings: Surroundings | None) -> None:
        # Ray's HOME is a scratch folder, but caches, pip's settings and Docker's are found through the user's.
        if USER_HOME in os.environ:
            os.environ["HOME"] = os.environ[USER_HOME]
        if surroundings is not None:
            surroundings.adopt()
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="envdeploy-env")

    def ready(self) -> None:
        """Returns once the process has started."""

    def run(self, calls: Sequence[Call]) -> list[bytes]:
        return [_perform(calls[0])] if len(calls) == 1 else list(self._threads.map(_perform, calls))


def read_reply(pickled: bytes) -> CallResult:
    try:
        value, error = pickle.loads(pickled)
    except Exception as problem:
        return CallResult(error=UsageError(f"What a Ray worker returned cannot be unpickled here: {problem!r}"))
    return CallResult(value, error)


def _perform(call: Call) -> bytes:
    try:
        for shipment in call.shipments:
            shipment.unpack()
        function, arguments = pickle.loads(call.pickled)
        return _dumps((function(*arguments), None), "What a Ray worker returns")
    except BaseException as error:  # Even sys.exit in one episode must not end the others.
        return _portable(error)


def _portable(error: BaseException) -> bytes:
    note = f"In a Ray worker on {socket.gethostname()}:\n{''.join(traceback.format_exception(error)).rstrip()}"
    with contextlib.suppress(Exception):
        error.add_note(note)
        pickled: bytes = cloudpickle.dumps((None, error))
        pickle.loads(pickled)
        return pickled
    return pickle.dumps((None, RuntimeError(note)))


def _dumps(value: object, what: str) -> bytes:
    try:
        pickled: bytes = cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise UsageError(f"{what} must be picklable: {error}") from error
    return pickled

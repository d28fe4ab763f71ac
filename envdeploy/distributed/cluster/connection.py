"""Find the Ray cluster to work on, and see its nodes."""

import atexit
import contextlib
import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from envdeploy import private_apis
from envdeploy.distributed.cluster.local import ALONE, LocalNode, start_node, token_variables
from envdeploy.errors import SetupError, UsageError

_lock = threading.Lock()
_local: LocalNode | None = None


@dataclass(frozen=True)
class Node:
    id: str
    name: str
    resources: Mapping[str, float]
    alone: bool = False


def connect(address: str | None = None) -> None:
    """Connect this process to Ray. Use it in place of `ray.init`, which by default probes cloud metadata addresses.

    The cluster is the first of: the one already connected to, `address`, `RAY_ADDRESS`, the one that `ray start`
    runs on this machine, and a new one on loopback that ends with this process. `"local"` asks for the last.
    """
    import ray

    with _lock:
        if ray.is_initialized():
            _check_same_cluster(address)
            return
        named = address or os.environ.get("RAY_ADDRESS")
        address = _started_by_user() if named in (None, "", "auto") else named
        if address is None and named == "auto":
            raise SetupError("No Ray cluster runs on this machine. Start one with `ray start`, or name its address.")
        if address is None or address == "local":
            _join_own()
            return
        if not _answers(address):
            raise SetupError(f"No Ray cluster answers at {address}. Check the address, and that its head is running.")
        _join(address)


def require_connection() -> None:
    """Call this before using Ray, which if it has been shut down would start itself anew, with its defaults."""
    import ray

    if not ray.is_initialized():
        raise UsageError("Ray was shut down while envdeploy was using it. Close the envs before ray.shutdown().")


def nodes() -> list[Node]:
    """The living nodes."""
    import ray

    require_connection()
    return [
        Node(
            node["NodeID"],
            f"{node['NodeManagerHostname']} ({node['NodeManagerAddress']}, {node['NodeID'][:8]})",
            node["Resources"],
            ALONE in node["Labels"],
        )
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"]
    ]


def only_node(living: Sequence[Node]) -> Node | None:
    """The node of a Ray that envdeploy started for one machine. Any other cluster may grow."""
    return living[0] if len(living) == 1 and living[0].alone else None


def is_own(node: str) -> bool:
    """Whether this process started that node, which therefore has its files and is meant to have its settings."""
    return _local is not None and _local.id == node


def _join_own() -> None:
    global _local
    if _local is None or not _local.alive:
        _local = start_node(labels={ALONE: "true"})
        atexit.register(_stop, _local)
    with _variables(token_variables()):
        # Workers of every kind, RLlib's included, get the user's HOME back.
        _join(_local.address, runtime_env={"env_vars": {"HOME": str(Path.home())}})


def _stop(node: LocalNode) -> None:
    import ray

    if node.alive:
        ray.shutdown()
        node.close()


def _join(address: str, **options: Any) -> None:
    import ray

    on_sigterm, is_local = signal.getsignal(signal.SIGTERM), _split(address)[0] in ("localhost", "127.0.0.1", "::1")
    private_apis.send_ray_logs_to_stderr()
    try:
        with private_apis.ray_on_loopback() if is_local else contextlib.nullcontext():
            ray.init(address=address, logging_level=logging.ERROR, **options)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise SetupError(f"Cannot join the Ray cluster at {address}: {error.__cause__ or error}") from error
    finally:
        if on_sigterm is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)


def _check_same_cluster(address: str | None) -> None:
    import ray

    if address in (None, "", "auto", "local") or "://" in str(address):
        return
    current = str(ray.get_runtime_context().gcs_address)
    # A host goes by many names, so only the port can tell two clusters apart for sure.
    if _split(str(address))[1] != _split(current)[1]:
        raise UsageError(f"Cannot join {address}: this process already uses {current}. Call ray.shutdown() first.")


def _started_by_user() -> str | None:
    """The address that `ray start` left on this machine, if its cluster still runs."""
    folder = os.environ.get("RAY_TMPDIR") or os.environ.get("TMPDIR") or "/tmp"
    try:
        address = Path(folder, "ray", "ray_current_cluster").read_text().strip()
        return address if _answers(address) else None
    except (OSError, ValueError):
        return None


def _answers(address: str) -> bool:
    """Ray itself keeps trying a dead address for many minutes."""
    try:
        socket.create_connection(_split(address), timeout=10).close()
    except OSError:
        return False
    return True


def _split(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.scheme in ("", "ray") and parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise UsageError(f"{address!r} is not a Ray address. Give HOST:PORT, ray://HOST:PORT, 'auto' or 'local'.")


@contextlib.contextmanager
def _variables(added: Mapping[str, str]) -> Iterator[None]:
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]

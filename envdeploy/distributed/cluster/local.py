"""Start Ray on this machine, so that it talks to nothing but loopback and never outlives its starter."""

import contextlib
import functools
import json
import os
import secrets
import site
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from envdeploy.errors import SetupError

USER_HOME = "ENVDEPLOY_USER_HOME"
START_SECONDS = 180
# The label of a node that no other will join.
ALONE = "envdeploy/alone"

# Without the first two and the bootstrap file, Ray listens on the network and probes cloud metadata addresses.
_REQUIRED = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_PREFERRED = {
    # Ray would end a worker when sandboxes fill the memory, and so let one agent fault many episodes.
    "RAY_memory_monitor_refresh_ms": "0",
    # Commands would inherit these from their worker, and behave otherwise than without Ray.
    "RAY_worker_niceness": "0",
    "RAY_worker_oom_score_adjustment": "0",
    # One idle Python per core, which no env would use.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}


class LocalNode:
    """A Ray node that `start_node` started: its cluster's `address`, and its own `id`."""

    def __init__(self, keeper: subprocess.Popen[bytes]) -> None:
        self.address = ""
        self.id = ""
        self._keeper = keeper
        self._owner = os.getpid()

    @property
    def alive(self) -> bool:
        return os.getpid() == self._owner and self._keeper.poll() is None

    def close(self) -> None:
        if self.alive:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._keeper.communicate(b"stop", timeout=10)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def start_node(
    *,
    join: str | None = None,
    cpus: int | None = None,
    gpus: int | None = None,
    variables: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> LocalNode:
    """Start a head, or one more node for the local head at `join`, and wait for it.

    This is the only place that starts Ray. The calling process's own variables are left as they are.
    """
    # Ray's sockets lie about 75 characters below this folder, and their paths may have 103.
    parent = tempfile.gettempdir()
    folder = Path(tempfile.mkdtemp(prefix="edr-", dir=parent if len(parent) <= 12 else "/tmp"))
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    environment = {
        **_PREFERRED,
        **os.environ,
        **token_variables(),
        USER_HOME: str(Path.home()),
        "PYTHONPATH": os.pathsep.join(import_path()),
        "PYTHONUSERBASE": site.getuserbase(),
        **(variables or {}),
        **_REQUIRED,
        "HOME": str(folder),
        "RAY_TMPDIR": str(folder),
    }
    environment.pop("RAY_ADDRESS", None)
    offer = {"num_cpus": cpus, "num_gpus": gpus, "labels": labels}
    settings = {"folder": str(folder), "parent": os.getpid(), "join": join, "offer": offer}
    command = [sys.executable, "-P", str(Path(__file__).with_name("node_process.py")), "keep", json.dumps(settings)]
    with tempfile.TemporaryFile() as log:
        keeper = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )
        node = LocalNode(keeper)
        try:
            started, deadline = folder / "started.json", time.monotonic() + START_SECONDS
            while not started.exists():
                if not node.alive or time.monotonic() > deadline:
                    log.seek(0)
                    said = log.read().decode(errors="replace").strip()[-2000:] or f"nothing in {START_SECONDS} s"
                    raise SetupError(f"A local Ray did not start. It said: {said}")
                time.sleep(0.02)
            node.address, node.id = json.loads(started.read_text())
        except BaseException:
            node.close()
            raise
    return node


def token_variables() -> dict[str, str]:
    """What makes a local Ray and its driver agree on a token, although their HOMEs differ."""
    if os.environ.get("RAY_AUTH_TOKEN") or os.environ.get("RAY_AUTH_TOKEN_PATH"):
        return {}
    usual = Path.home() / ".ray" / "auth_token"
    return {"RAY_AUTH_TOKEN_PATH": str(usual)} if os.path.isfile(usual) else {"RAY_AUTH_TOKEN": _own_token()}


@functools.cache
def _own_token() -> str:
    return secrets.token_hex(32)


def import_path() -> list[str]:
    """Where this process finds modules, for a process that starts in another folder."""
    return [os.path.abspath(entry) for entry in sys.path]

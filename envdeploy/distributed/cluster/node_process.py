"""The program that owns a local Ray node, and ends it when its own parent ends, however that happens.

`local.start_node` runs this file by its path, with the variables that make Ray safe to start. Only its child imports
Ray or envdeploy.
"""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

# Ray's default takes 30% of the memory away from what tasks may ask for. What does not fit here spills to disk.
OBJECT_STORE_BYTES = 512 << 20


def keep(settings: dict[str, Any]) -> None:
    """Run the node in a process group of its own, until it ends or the parent does."""
    role = "head" if settings["join"] is None else "join"
    command = [sys.executable, "-P", __file__, role, json.dumps(settings)]
    node = subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        # A fork of the parent may hold the pipe open, so the parent's id is watched as well.
        while node.poll() is None and os.getppid() == settings["parent"]:
            if select.select([sys.stdin], [], [], 0.2)[0]:
                break
    finally:
        # The folder goes last: a Ray that is still starting must never find its bootstrap file missing.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(node.pid, signal.SIGKILL)
        node.wait()
        for _ in range(20):
            shutil.rmtree(settings["folder"], ignore_errors=True)
            if not os.path.exists(settings["folder"]):
                break
            time.sleep(0.1)


def head(settings: dict[str, Any]) -> None:
    """Be the head node for as long as the keeper lasts."""
    import ray

    context: Any = ray.init(address="local", include_dashboard=False, log_to_driver=False, **_sizes(settings))
    _serve(settings, context.address_info["gcs_address"], context.address_info["node_id"])


def join(settings: dict[str, Any]) -> None:
    """Be one more node."""
    from envdeploy.private_apis import add_ray_node

    _serve(settings, settings["join"], add_ray_node(settings["join"], **_sizes(settings)))


def _sizes(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        **settings["offer"],
        "object_store_memory": OBJECT_STORE_BYTES,
        "resources": {"TPU": 0},  # Ray asks a metadata server about any TPU that it finds.
    }


def _serve(settings: dict[str, Any], address: str, node: str) -> None:
    draft = Path(settings["folder"], "started.draft")
    draft.write_text(json.dumps([address, node]))
    draft.rename(draft.with_suffix(".json"))
    sys.stdin.read()


if __name__ == "__main__":
    {"keep": keep, "head": head, "join": join}[sys.argv[1]](json.loads(sys.argv[2]))

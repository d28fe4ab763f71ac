"""What envdeploy needs of other libraries, and they do not promise. tests/test_private_apis.py fails if it changes."""

import contextlib
import functools
import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# tiktoken has no way to ask whether a vocabulary is at hand, short of building the encoding from it.
VOCABULARY_HOST = "https://openaipublic.blob.core.windows.net"
_VOCABULARY_FILES = {
    "gpt2": ["gpt-2/encodings/main/vocab.bpe", "gpt-2/encodings/main/encoder.json"],
    "r50k_base": ["encodings/r50k_base.tiktoken"],
    "p50k_base": ["encodings/p50k_base.tiktoken"],
    "p50k_edit": ["encodings/p50k_base.tiktoken"],
    "cl100k_base": ["encodings/cl100k_base.tiktoken"],
    "o200k_base": ["encodings/o200k_base.tiktoken"],
    "o200k_harmony": ["encodings/o200k_base.tiktoken"],
}
O200K_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"


def vocabulary_urls(encoding: str) -> list[str]:
    """None are known for an encoding from a plugin."""
    return [f"{VOCABULARY_HOST}/{file}" for file in _VOCABULARY_FILES.get(encoding, ())]


def tiktoken_cache_file(url: str) -> Path:
    default = os.environ.get("DATA_GYM_CACHE_DIR", os.path.join(tempfile.gettempdir(), "data-gym-cache"))
    name = hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()
    return Path(os.environ.get("TIKTOKEN_CACHE_DIR", default), name)


@contextlib.contextmanager
def ray_on_loopback() -> Iterator[None]:
    """RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 for a Ray that is already imported. Without it, Ray looks up the route to a
    public address, and puts this machine's outer address in place of loopback."""
    from ray._private import ray_constants

    networked, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = networked


@functools.cache
def send_ray_logs_to_stderr() -> None:
    """Ray prints its notices and the workers' output on stdout, where they would break `--json`, and has no setting."""
    from ray._private import worker

    show = worker.print_worker_logs
    worker.print_worker_logs = lambda data, print_file, ignore_prefix=False: show(data, sys.stderr, ignore_prefix)


def add_ray_node(address: str, **sizes: Any) -> str:
    """The new node's id. `ray start` adds nodes only to a cluster that listens on the network."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    return str(Node(RayParams(gcs_address=address, include_dashboard=False, **sizes), head=False).node_id)


def closing_docker_socket(attached: Any) -> contextlib.AbstractContextManager[Any]:
    """The SDK's socket stays open for as long as the response that it came with."""
    return contextlib.closing(attached._response)

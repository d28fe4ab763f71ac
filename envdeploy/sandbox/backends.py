"""Choosing a backend. Each process has one of each for its folders."""

import contextlib
import os
import resource
import sys
import threading
import warnings

from envdeploy import folders
from envdeploy.errors import SetupError
from envdeploy.sandbox import owner
from envdeploy.sandbox.protocol import Backend

NAMES = ("native", "docker")

_lock = threading.RLock()
_backends: dict[tuple[object, ...], Backend] = {}
_warned: set[str] = set()


def get_backend(name: str) -> Backend:
    """`name` is one of NAMES, or "auto" for the first of them that works. Raises SetupError."""
    home, holder = folders.home(), owner.current(folders.scratch())
    key = (name, home, holder, os.environ.get("DOCKER_HOST"))
    with _lock:
        if key not in _backends:
            _allow_more_descriptors()
            if name == "auto":
                _backends[key] = _first_that_works()
            elif name == "docker":
                from envdeploy.sandbox.docker.backend import DockerBackend

                _backends[key] = DockerBackend(holder)
            elif sys.platform == "linux":
                from envdeploy.sandbox.native.backend import NativeBackend

                _backends[key] = NativeBackend(holder, home)
            else:
                raise SetupError("The native backend needs Linux.")
        return _backends[key]


def warn_of_unenforced(backend: Backend) -> None:
    if backend.name not in _warned and (limits := backend.unenforced()):
        _warned.add(backend.name)
        warnings.warn(
            f"The {backend.name} backend cannot enforce limits on {', '.join(limits)} here. See `envdeploy doctor`.",
            stacklevel=2,
        )


def _allow_more_descriptors() -> None:
    """Each sandbox takes several, and the usual soft limit of 1,024 exists only for programs that use select()."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (65536, 10240):  # macOS calls its hard limit unlimited, and refuses the first.
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with contextlib.suppress(OSError, ValueError):
            if soft != resource.RLIM_INFINITY and soft < wanted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return


def _first_that_works() -> Backend:
    reasons = []
    for name in NAMES:
        try:
            return get_backend(name)
        except SetupError as error:
            reasons.append(str(error))
    raise SetupError("\n".join(["Neither backend works here; `envdeploy doctor` says more.", *reasons]))


def _forget() -> None:
    global _lock
    _lock = threading.RLock()
    _backends.clear()


os.register_at_fork(after_in_child=_forget)

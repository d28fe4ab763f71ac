"""Finding the node's cache process, and starting it when there is none."""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envdeploy import folders
from envdeploy.packages import host

PROTOCOL = 5
_LONGEST_SOCKET_PATH = 100  # 108 bytes on Linux, 104 on macOS
_PACKAGE = Path(__file__).resolve().parents[2]
# This skips envdeploy/__init__.py. Gymnasium and NumPy would only slow the cache's start and fill its memory.
_LAUNCHER = (
    "import sys; sys.modules['envdeploy'] = root = type(sys)('envdeploy'); root.__path__ = [sys.argv.pop(1)]; "
    "from envdeploy.packages.server.main import main; main()"
)


@dataclass(frozen=True)
class CacheProcess:
    """The cache for one home and one set of upstream settings, whether or not it is running."""

    home: Path
    socket_path: Path

    @staticmethod
    def current() -> "CacheProcess":
        return _located(folders.home(), folders.scratch(), host.fingerprint())

    @property
    def log(self) -> Path:
        return self.socket_path.with_suffix(".log")

    def dial(self, hello: dict[str, Any]) -> socket.socket:
        """A connection that has sent `hello`, after its length. Raises OSError if no cache is running."""
        connection = socket.socket(socket.AF_UNIX)
        try:
            with _short(self.socket_path) as path:
                connection.connect(path)
            message = json.dumps(hello).encode()
            connection.sendall(len(message).to_bytes(4) + message)
        except BaseException:
            connection.close()
            raise
        return connection

    def reach(self, hello: dict[str, Any], environment: dict[bytes, bytes]) -> socket.socket:
        """Like `dial`, but starts the cache with `environment` if need be."""
        with contextlib.suppress(OSError):
            return self.dial(hello)
        with open(self.socket_path.with_suffix(".lock"), "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                with contextlib.suppress(OSError):
                    return self.dial(hello)
                self._start(environment)
                return self.dial(hello)
            finally:
                # Closing is not enough if another thread has forked meanwhile.
                fcntl.flock(lock, fcntl.LOCK_UN)

    def _start(self, environment: dict[bytes, bytes]) -> None:
        # The socket is made here, so that callers queue on it and need not wait for the new process to load.
        with socket.socket(socket.AF_UNIX) as listener, open(self.log, "ab") as log:
            if log.tell() > 1 << 20:
                log.truncate(0)
            self.socket_path.unlink(missing_ok=True)
            with _short(self.socket_path) as path:
                listener.bind(path)
            self.socket_path.chmod(0o600)
            listener.listen(4096)
            search_path = os.pathsep.join(map(os.path.abspath, sys.path))
            server = [sys.executable, "-P", "-c", _LAUNCHER, *map(str, [_PACKAGE, self.home, self.socket_path])]
            # Through a shell that leaves at once: the cache is nobody's child, and outlives whoever started it.
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *server, str(listener.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment | {b"PYTHONPATH": os.fsencode(search_path)},
                pass_fds=[listener.fileno()],
                start_new_session=True,
                check=False,
            )


@functools.lru_cache(maxsize=64)
def _located(home: Path, scratch: Path, fingerprint: str) -> CacheProcess:
    host.size_cap()  # A bad value is the caller's error to see, not the detached process's.
    name = hashlib.sha256(repr((PROTOCOL, str(home.resolve()), fingerprint)).encode()).hexdigest()[:12]
    return CacheProcess(home, scratch / f"packages-{name}.sock")


@contextlib.contextmanager
def _short(path: Path) -> Iterator[str]:
    """A name for `path` that fits in a socket address."""
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        yield str(path)
        return
    with tempfile.TemporaryDirectory(prefix="envdeploy-", dir="/tmp") as folder:
        os.symlink(path.parent, f"{folder}/s")
        yield f"{folder}/s/{path.name}"

"""Starting and stepping an episode that a background process holds, so that each step can be a command of its own.

A connection carries one JSON request and its reply. The first request describes the episode.
"""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from envdeploy import folders
from envdeploy.errors import EnvDeployError, Fault, SetupError, UsageError


def start_held(description: Mapping[str, Any], idle_seconds: float) -> tuple[str, str]:
    """The new episode's id and prompt. `description` holds the arguments of `DrivenEpisode`."""
    name = secrets.token_hex(4)
    path = _socket_path(name)
    log = path.with_suffix(".log")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(os.fspath(path))
        except OSError as error:
            raise SetupError(f"Cannot listen at {path}: {error}. Set ENVDEPLOY_SCRATCH to a short path.") from error
        listener.listen()
        # The holder gets none of our streams: whoever reads them would wait for it to end.
        with log.open("wb") as errors:
            subprocess.Popen(
                [sys.executable, "-P", "-m", "envdeploy.serving.holder", str(listener.fileno()), str(idle_seconds)],
                stdin=subprocess.DEVNULL,
                stdout=errors,
                stderr=errors,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
    with log.open(errors="replace") as warnings:
        prompt = _ask(name, description)
        sys.stderr.write(warnings.read())
    return name, prompt


def step_held(name: str, action: str) -> str:
    """What the policy sees of the step."""
    return _ask(name, {"action": action})


def send(connection: socket.socket, message: Mapping[str, Any]) -> None:
    connection.sendall(json.dumps(message).encode())
    connection.shutdown(socket.SHUT_WR)


def receive(connection: socket.socket) -> Any:
    """Raises ValueError if the other end left before its message was whole."""
    with connection.makefile("rb") as stream:
        return json.load(stream)


def _ask(name: str, request: Mapping[str, Any]) -> str:
    path = _socket_path(name)
    gone = UsageError(f"No episode {name} is running: it has ended, or was left idle. `envdeploy start` starts one.")
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.fspath(path))
        except OSError:
            raise gone from None
        try:
            send(connection, request)
            reply = receive(connection)
        except (OSError, ValueError):
            if not path.exists():
                raise gone from None
            raise Fault(f"The process that held episode {name} has died. See {path.with_suffix('.log')}.") from None
    if "error" in reply:
        raise (UsageError if reply["is_usage"] else EnvDeployError)(reply["error"])
    return str(reply["text"])


def _socket_path(name: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{8}", name):
        raise UsageError(f"{name!r} is not an episode's id. Give the one that `envdeploy start` printed.")
    # Whoever reaches the socket can act in the episode, and ENVDEPLOY_SCRATCH may be open to others.
    folder = folders.scratch() / f"held-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise SetupError(f"{folder} is not private. Remove it, or set ENVDEPLOY_SCRATCH to a folder of your own.")
    return folder / f"{name}.sock"

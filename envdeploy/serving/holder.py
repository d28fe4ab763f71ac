"""The background process of `envdeploy start`. Its arguments are a listening socket and the seconds it may idle."""

import contextlib
import socket
import sys
from pathlib import Path
from typing import Any

from envdeploy.errors import EnvDeployError, Fault, UsageError
from envdeploy.factory.outside import outside_episode
from envdeploy.rollouts.running.driven import FAULTED
from envdeploy.serving.held import receive, send

_TRANSFER_SECONDS = 60


def hold(listener: socket.socket, idle_seconds: float) -> None:
    """Answer one request at a time, until the episode ends or no request comes."""
    path, episode = Path(listener.getsockname()), None
    listener.settimeout(_TRANSFER_SECONDS)
    with listener, contextlib.ExitStack() as cleanup:
        while True:
            try:
                connection, _ = listener.accept()
            except TimeoutError:
                break
            with connection:
                connection.settimeout(_TRANSFER_SECONDS)
                try:
                    request = receive(connection)
                except (OSError, ValueError):
                    continue
                try:
                    if episode is None:
                        episode = cleanup.enter_context(contextlib.closing(outside_episode(**request)))
                        reply: dict[str, Any] = {"text": episode.prompt()}
                        listener.settimeout(idle_seconds)
                    else:
                        reply = {"text": episode.step(request["action"]).text}
                except EnvDeployError as error:
                    message = FAULTED if isinstance(error, Fault) else str(error)
                    reply = {"error": message, "is_usage": isinstance(error, UsageError)}
                with contextlib.suppress(OSError):  # The command was interrupted, but its step counts.
                    send(connection, reply)
            if episode is None or episode.over or "error" in reply:
                break
        # After a crash both stay, so that the client can point to the log.
        path.unlink(missing_ok=True)
        path.with_suffix(".log").unlink(missing_ok=True)


if __name__ == "__main__":
    hold(socket.socket(fileno=int(sys.argv[1])), float(sys.argv[2]))

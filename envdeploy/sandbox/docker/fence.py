"""A container that holds an open network with its firewall, which a sandbox joins and cannot change."""

import contextlib
import time
from pathlib import Path

from envdeploy.errors import Fault
from envdeploy.sandbox.control.channel import STDOUT
from envdeploy.sandbox.docker.engine import Engine, channel_on
from envdeploy.sandbox.protocol import Firewall, no_firewall

_LOADER = Path(__file__).parents[1] / "native" / "keeper" / "nftables.py"


class Fence:
    def __init__(self, engine: Engine, firewall: Firewall) -> None:
        command = ["python3", "-I", "-S", "-c", _LOADER.read_text(), firewall.rules.hex()]
        image = firewall.toolbox().layer.id
        with contextlib.ExitStack() as undo:
            self.container = engine.create(image, command, cap_add=["NET_ADMIN"], network_mode="default")
            undo.callback(engine.remove_container, self.container)
            channel = undo.enter_context(contextlib.closing(channel_on(engine.start(self.container))))
            answer, deadline = b"", time.monotonic() + 120
            with contextlib.suppress(EOFError):
                while b"\n" not in answer and time.monotonic() < deadline:
                    answer += b"".join(data for stream, data in channel.receive(1) if stream == STDOUT)
            if not answer:
                raise Fault("The container that holds the open network does not start")
            if answer != b"loaded\n":
                raise no_firewall(answer.decode(errors="replace").strip())
            self.close = undo.pop_all().close

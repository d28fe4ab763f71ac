"""A Harbor agent that runs the commands of a JSON file. Only Harbor's venv can import this."""

import contextlib
import json
from pathlib import Path

from harbor.agents.base import BaseAgent

from envdeploy.errors import Fault


class Scripted(BaseAgent):
    def __init__(self, *args, script, **kwargs):
        super().__init__(*args, **kwargs)
        self._commands = json.loads(Path(script).read_text())

    @staticmethod
    def name():
        return "scripted"

    def version(self):
        return "1"

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        for command in self._commands:
            await environment.exec(command)


class Unlucky(Scripted):
    """Meets a fault, and passes over it as many agents do over a command that fails."""

    async def run(self, instruction, environment, context):
        def fail(_):
            raise Fault("the registry is down")

        with contextlib.suppress(Fault):
            await environment.episode.with_session(fail)

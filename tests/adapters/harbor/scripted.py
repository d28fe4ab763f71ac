"""A Harbor agent that runs the commands of a JSON file. Only Harbor's venv can import this."""

import json
from pathlib import Path

from harbor.agents.base import BaseAgent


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

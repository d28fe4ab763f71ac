"""A Harbor agent whose instruction is the JSON of its actions. Only Harbor's venv can import this."""

import json
from shlex import quote

from harbor.agents.base import BaseAgent

from envdeploy.tasks.exported import VARIABLES_FILE

# Each of Harbor's commands has a fresh shell. This carries the exported variables over, the directory among them, and
# ends the output with the microseconds that the command itself took.
_SHELL = """. /etc/profile.d/conda.sh
[ ! -f {variables} ] || . {variables}
cd "$PWD"
_began=${{EPOCHREALTIME/./}}
trap 'printf "\\n%s\\n" $((${{EPOCHREALTIME/./}} - _began)); export -p >{variables}' EXIT
eval {command} </dev/null 2>&1
"""


class Replay(BaseAgent):
    @staticmethod
    def name():
        return "replay"

    def version(self):
        return "1"

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        steps = []
        for action in json.loads(instruction):
            if "patch" in action:
                done, seconds = await environment.exec(f"apply_patch {quote(action['patch'])}"), 0
            else:
                done = await environment.exec(_SHELL.format(variables=VARIABLES_FILE, command=quote(action["shell"])))
                seconds = int(done.stdout.split()[-1]) / 1e6
            steps.append({"command": seconds, "check": 0, "exit_code": done.return_code})
        context.metadata = {"steps": steps}

"""`harbor run`, from Harbor's own venv."""

import json
import os
import subprocess

from envdeploy.importers import export_harbor
from envdeploy.tasks.exported import VARIABLES_FILE
from tests import venvs
from tests.importers.made_up import write

PROVIDER = ("--env", "envdeploy.adapters.harbor:NativeEnvironment")
VERIFIER = ("--verifier", "envdeploy.adapters.harbor:ForkVerifier")


def harbor_run(tasks, jobs, *arguments):
    """Each trial's result.json, with its folder under "folder"."""
    command = [venvs.program("harbor", "harbor"), "run", "--path", tasks, "--jobs-dir", jobs, "--quiet", *arguments]
    variables = os.environ | venvs.QUIET | {"PYTHONPATH": str(venvs.ROOT)}
    done = subprocess.run(
        list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, text=True, env=variables
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return [json.loads(file.read_text()) | {"folder": file.parent} for file in jobs.glob("*/*/result.json")]


def reward(trial):
    assert trial["verifier_result"], trial["exception_info"]
    return trial["verifier_result"]["rewards"]["reward"]


def greeting_task(folder, environment, agent=""):
    """A task in Harbor's own format. `environment` and `agent` are lines for those tables."""
    test = 'if [ "$(cat greeting)" = hello ]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt'
    files = {
        "task.toml": f"[agent]\n{agent}\n[environment]\n{environment}\n",
        "instruction.md": "Write hello to the file greeting.\n",
        "solution/solve.sh": "#!/bin/bash\necho hello >greeting\n",
        "tests/test.sh": f"#!/bin/bash\n{test}\n",
    }
    (folder / "environment").mkdir(parents=True)
    return write(folder, files)


def harbor(task_folder, actions, seed, tmp_path):
    """Each of Harbor's commands has a fresh shell, so the variables travel as the export's instruction says."""
    (exported,) = export_harbor([task_folder], tmp_path / "exported").folders
    load, save = f"[ ! -f {VARIABLES_FILE} ] || . {VARIABLES_FILE}", f"export -p >{VARIABLES_FILE}"
    script = tmp_path / "commands.json"
    script.write_text(json.dumps([f'{load}; cd "$PWD"\n{action}\n{save}' for action in actions]))
    agent = ("--agent", "tests.adapters.harbor.scripted:Scripted", "--ak", f"script={script}")
    options = ("--ek", f"tasks={task_folder}", "--ek", f"seed={seed}")
    (trial,) = harbor_run(exported, tmp_path / "jobs", *PROVIDER, *VERIFIER, *agent, *options)
    return reward(trial)

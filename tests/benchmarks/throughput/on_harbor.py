"""The replay on Harbor's Docker provider, with the exported tasks. Their images are built beforehand, and are kept."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import tomllib
from datetime import datetime
from pathlib import Path

import tomli_w

from envdeploy import packages
from envdeploy.episode.task_setup import build_access
from envdeploy.importers import export_harbor
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.images import recipes
from envdeploy.sandbox.images.dockerfile_text import env_lines
from tests import venvs
from tests.adapters.harbor.route import harbor_run, reward
from tests.benchmarks.harbor import require_compose, works
from tests.importers.made_up import contents

_AGENT = "tests.benchmarks.throughput.harbor_agent:Replay"
_REPOSITORY = "throughput-benchmark"


def play(recordings, at_once):
    venvs.build("harbor")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        _install_compose()
        require_compose(root / "settings")
        base = _base_image()
        for number, (task, recording) in enumerate(recordings.items()):
            (folder,) = export_harbor([task], root / "tasks").folders
            _prebuild(folder, base, recording["seed"])
            (folder / "instruction.md").write_text(json.dumps(recording["actions"]))
            folder.rename(folder.with_name(f"{number:03}"))  # Harbor plays them in the order of these names.
        options = ("--env", "docker", "--agent", _AGENT, "--n-concurrent", at_once)
        trials = {trial["task_name"]: trial for trial in harbor_run(root / "tasks", root / "jobs", *options)}
    return {task: _episode(trials[f"envdeploy/{task}"]) for task in recordings}


def _episode(trial):
    def span(part):
        return [datetime.fromisoformat(part[key]).timestamp() for key in ("started_at", "finished_at")]

    score = reward(trial)
    (started, ended), (acting, _), (checking, checked) = map(span, (trial, trial["agent_execution"], trial["verifier"]))
    times = {"started": started, "ended": ended, "reset": acting - started, "verdict": checked - checking}
    return times | {"closing": ended - checked, "steps": trial["agent_result"]["metadata"]["steps"], "score": score}


def _install_compose():
    if works("docker", "compose", "version") or shutil.which("docker-compose") or not shutil.which("micromamba"):
        return
    prefix = venvs.ROOT / ".cache" / "compose"
    if not prefix.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "docker-compose"], check=True)
    os.environ["PATH"] += f"{os.pathsep}{prefix / 'bin'}"


def _base_image():
    """The very files that our own sandboxes start from."""
    recipes.get_image(get_backend("native"), "cpu", build_access)
    recipe = recipes.find_recipe("cpu")
    tag = f"{_REPOSITORY}:{recipe.key}"
    if not works("docker", "image", "inspect", tag):
        changes = [f"--change={line}" for line in env_lines(recipe.variables)]
        command = ["docker", "import", *changes, recipes.archive_path(recipe), tag]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return tag


def _prebuild(folder, base, seed):
    """Builds the export's Dockerfile from `base` on, with this machine's mirrors, and has the task name that image."""
    context, clients = folder / "environment", packages.client_settings("open")
    for path, content in clients.files.items():
        (file := context / f"clients{path}").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    _, task_lines = (context / "Dockerfile").read_text().split("# The task.\n")
    lines = [
        f"FROM {base}",
        "COPY clients /",
        *env_lines(clients.variables | {"ENVDEPLOY_SEED": str(seed)}),
        task_lines,
    ]
    (context / "Dockerfile").write_text("\n".join(lines))
    tag = f"{_REPOSITORY}:{hashlib.sha256(repr(sorted(contents(context).items())).encode()).hexdigest()[:20]}"
    if not works("docker", "image", "inspect", tag):
        built = subprocess.run(["docker", "build", "--tag", tag, context], capture_output=True, text=True)
        assert not built.returncode, built.stdout[-2000:] + built.stderr[-2000:]
    shutil.rmtree(context)
    context.mkdir()
    config = tomllib.loads((folder / "task.toml").read_text())
    config["environment"]["docker_image"] = tag
    (folder / "task.toml").write_text(tomli_w.dumps(config))

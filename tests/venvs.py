"""Outside programs that read our files or drive our envs. Their pins disagree, so each group has a venv of its own.

`python -m tests.venvs [NAME...]` builds them.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# What uv installs in each. Harbor needs Python 3.12, so they all have it.
PACKAGES = {
    "harbor": ["--editable", ".[harbor]", "datasets>=4.7"],
    # verifiers pins a release of mcp that the newest OpenEnv refuses.
    "servers": ["verifiers[openenv]>=0.4"],
    "openenv": ["openenv>=0.10"],
    "agents": ["--editable", ".", "mini-swe-agent>=2", "skyrl-gym"],
}
QUIET = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HARBOR_TELEMETRY": "0",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "DO_NOT_TRACK": "1",
}


def program(name, command="python"):
    """A command of that venv. Skips the test if the venv is not built."""
    if not (_folder(name) / "ready").exists():
        pytest.skip(f"The venv {name} is not built: run `make harnesses`.")
    return _folder(name) / "bin" / command


def run(name, code, *arguments):
    """Run a script there and return its stdout."""
    command = [program(name), "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | QUIET)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def _folder(name):
    return ROOT / ".cache" / "venvs" / name


def _new_enough():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    names = [f"python3.{minor}" for minor in range(12, 16)]
    found = [
        sys.executable,
        *map(shutil.which, names),
        *(path for name in names for path in pyenv.glob(f"*/bin/{name}")),
    ]
    check = ["-c", "import sys; sys.exit(sys.version_info < (3, 12))"]
    working = (path for path in found if path and not subprocess.run([path, *check], capture_output=True).returncode)
    return next(working, None)


def build(name):
    folder, wanted = _folder(name), " ".join(PACKAGES[name])
    if (folder / "ready").exists() and (folder / "ready").read_text() == wanted:
        return
    shutil.rmtree(folder, ignore_errors=True)
    if python := _new_enough():
        subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    elif shutil.which("micromamba"):
        command = ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "python=3.12"]
        subprocess.run(command, check=True)
    else:
        sys.exit("Harbor needs Python 3.12 or later. Put one, or micromamba, on PATH.")
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", folder / "bin" / "python"]
    subprocess.run([*install, *PACKAGES[name]], check=True, cwd=ROOT)
    (folder / "ready").write_text(wanted)


if __name__ == "__main__":
    for name in sys.argv[1:] or PACKAGES:
        build(name)

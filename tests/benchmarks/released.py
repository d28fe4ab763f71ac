"""The released commit, for benchmarks that compare with it."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from envdeploy import folders
from tests.venvs import ROOT

COMMIT = "faea92f"
# Without its tests, so that `tests` on the path is still this commit's.
_FOLDERS = ("envdeploy", "baselines", "configs", "tasks")
# The release's own image has no `conda` or `sudo`, so an agent's commands would not do the same work there.
_IMAGES_COMMIT = "deb67c5"
_DROPPED_DEPENDENCIES = ("py-rattler>=0.9",)


@dataclass(frozen=True)
class Checkout:
    """`subprocess.run([*checkout.python, ...], env=checkout.variables)` imports the `envdeploy` in `folder`."""

    folder: Path
    variables: dict[str, str]
    # Without -P, an `envdeploy` in the working directory would win.
    python = (sys.executable, "-P")


def current_checkout():
    return Checkout(ROOT, os.environ | {"PYTHONPATH": str(ROOT)})


def released_checkout():
    """Unpacks it once. Its home and its scratch folder lie beside the user's, so they stay warm for every clone."""
    folder = ROOT / ".cache" / COMMIT
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            _unpack(folder)
    variables = {
        "PYTHONPATH": os.pathsep.join(map(str, (folder, folder / "libraries", ROOT))),
        "ENVDEPLOY_HOME": f"{folders.home()}-{COMMIT}",
        "ENVDEPLOY_SCRATCH": f"{folders.scratch()}-{COMMIT}",
    }
    return Checkout(folder, os.environ | variables)


def _unpack(folder):
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        (partial := Path(name, COMMIT)).mkdir()
        _extract(COMMIT, _FOLDERS, partial)
        _extract(_IMAGES_COMMIT, ["envs"], partial)
        pip = [sys.executable, "-m", "pip", "install", "-qq", "--no-compile", "--target", partial / "libraries"]
        subprocess.run([*pip, *_DROPPED_DEPENDENCIES], check=True)
        partial.rename(folder)


def _extract(commit, names, folder):
    archive = subprocess.run(["git", "archive", commit, *names], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"This needs the commit {commit}. In a shallow clone, run `git fetch --unshallow`.")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)

"""Runs git so that a repository can run nothing."""

import os
import subprocess
from pathlib import Path

from envdeploy.errors import SetupError
from envdeploy.upstreams import without_credentials

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.logAllRefUpdates=false",
    "safe.directory=*",
    "gc.auto=0",
    "maintenance.auto=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
)
# Set when envdeploy is called from a git hook; they would aim every command at that repository.
_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class GitError(SetupError):
    """A git command failed."""


class NoSuchCommit(GitError):
    """The repository answered, and lacks the commit."""


def git(folder: Path, *arguments: str, user_settings: bool = True, feed: str = "") -> str:
    """Runs git in `folder` with `feed` as its input, and gives its output."""
    variables = {name: value for name, value in os.environ.items() if name not in _LOCATION}
    variables |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "LC_ALL": "C"}
    if not user_settings:
        variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}
    command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=variables, input=os.fsencode(feed), capture_output=True)
    except FileNotFoundError:
        raise SetupError("This task's source needs git, which is not installed.") from None
    if done.returncode:
        said = without_credentials(" ".join(done.stderr.decode(errors="replace").replace("\0", " ").split()))
        # The cause comes first, and the verdict last.
        raise GitError(said if len(said) <= 1200 else f"{said[:600]} ... {said[-600:]}")
    return os.fsdecode(done.stdout)

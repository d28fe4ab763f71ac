"""Keeping only those imported tasks whose reference passes on this machine."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from envdeploy.env import DeployEnv
from envdeploy.errors import EnvDeployError
from envdeploy.sandbox.backends import get_backend


def drop_failing(folders: Iterable[Path], backend: str = "auto") -> Iterator[tuple[Path, str]]:
    """Plays each task's reference, and deletes the folders of those that fail. Yields each of those, and why."""
    get_backend(backend)  # Without one, every task would be dropped.
    for folder in folders:
        if reason := _failure(folder, backend):
            shutil.rmtree(folder)
            yield folder, reason


def _failure(folder: Path, backend: str) -> str:
    try:
        with DeployEnv(folder, backend=backend, reward="final", tokenizer="bytes") as env:
            actions = env.reference()
            env.reset(seed=0)
            for action in actions:
                *_, truncated, info = env.step(action)
                if truncated:
                    break
            if info["fault"] or not (env.verdict and env.verdict.results):
                return str(info["fault"]) or "It has no milestones."
            failed = (result for result in env.verdict.results if not result.passed)
            return next((f"Its reference fails {result.name}: {result.reason}" for result in failed), "")
    except EnvDeployError as error:
        return str(error)

"""A Gymnasium environment in which an agent learns to deploy research code."""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

from envdeploy.env import AsyncDeployEnv, Curriculum, DeployEnv
from envdeploy.episode import Patch, Shell, Snapshot, Submit, Verdict, render
from envdeploy.errors import AgentFault, EnvDeployError, Fault, SetupError, TaskError, UsageError
from envdeploy.tasks import Task, bundled_ids

if TYPE_CHECKING:
    from envdeploy.distributed import RayVectorEnv, make_vec
    from envdeploy.rollouts.agents import Agent, Turn
    from envdeploy.rollouts.running.collect import run
    from envdeploy.rollouts.selection import measured
    from envdeploy.rollouts.storage.wrapper import Record

__all__ = [
    "Agent",
    "AgentFault",
    "AsyncDeployEnv",
    "Curriculum",
    "DeployEnv",
    "EnvDeployError",
    "Fault",
    "Patch",
    "RayVectorEnv",
    "Record",
    "SetupError",
    "Shell",
    "Snapshot",
    "Submit",
    "Task",
    "TaskError",
    "Turn",
    "UsageError",
    "Verdict",
    "make_vec",
    "measured",
    "render",
    "run",
]

# Imported on first use: name -> module.
_LAZY = {
    "RayVectorEnv": "envdeploy.distributed",
    "make_vec": "envdeploy.distributed",
    "Agent": "envdeploy.rollouts.agents",
    "Turn": "envdeploy.rollouts.agents",
    "Record": "envdeploy.rollouts.storage.wrapper",
    "measured": "envdeploy.rollouts.selection",
    "run": "envdeploy.rollouts.running.collect",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)


def _register() -> None:
    bundled = {f"{name}-v{version}": {"task": name} for name, version in bundled_ids().items()}
    for name, arguments in {"Deploy-v0": {}, **bundled}.items():
        gymnasium.register(
            f"envdeploy/{name}",
            entry_point="envdeploy:DeployEnv",
            vector_entry_point="envdeploy.distributed:RayVectorEnv",
            kwargs=arguments,
        )


_register()

"""The envs that live in a worker, and what the driver can ask of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from envdeploy.distributed.workers.shipping import ShippedTask
from envdeploy.errors import UsageError
from envdeploy.tasks import Task

Env = gym.Env[Any, Any]

_envs: dict[str, Env] = {}
_snapshots: dict[str, object] = {}


@dataclass(frozen=True)
class EnvRecipe:
    """What all the envs of one vector env have in common."""

    options: dict[str, Any]
    wrappers: tuple[Callable[[Env], Env], ...]

    def make(self, task: Task | None, gpu_ids: tuple[str, ...]) -> Env:
        env = gym.make("envdeploy/Deploy-v0", task=task, gpu_ids=gpu_ids, **self.options)
        for wrapper in self.wrappers:
            env = wrapper(env)
        return env


@dataclass
class CarriedState:
    """What an env hands on to the one that takes its place in another worker."""

    random: np.random.Generator | None = None
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Build:
    recipe: EnvRecipe
    task: ShippedTask
    gpu_ids: tuple[str, ...]
    carried: CarriedState


def perform(key: str, build: Build | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` on the env of that key, which `build` makes if it is new."""
    if build is not None and key not in _envs:
        env = build.recipe.make(build.task.open(), build.gpu_ids)
        if build.carried.random is not None:
            env.unwrapped.np_random = build.carried.random
        for name, value in build.carried.attributes.items():
            env.set_wrapper_attr(name, value)
        _envs[key] = env
    return function(_envs[key], *arguments)


def reset(
    env: Env, seed: int | None, options: dict[str, Any] | None, breakage_options: dict[str, Any] | None
) -> tuple[Any, ...]:
    if options and isinstance(options.get("task"), ShippedTask):
        options["task"] = options["task"].open()
    inner: Any = env.unwrapped
    if breakage_options:
        inner.options = inner.options.model_copy(update=breakage_options)
    result = env.reset(seed=seed, options=options)
    if breakage_options and inner.options.breakages != breakage_options["breakages"]:
        raise UsageError("A wrapper, such as Curriculum, changed the breakages of a measured problem. Leave it out.")
    return *result, inner.np_random


def step(env: Env, action: Any) -> tuple[Any, ...]:
    return env.step(action)


def call(env: Env, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    found = env.get_wrapper_attr(name)
    return found(*arguments, **keywords) if callable(found) else found


def assign(env: Env, name: str, value: Any) -> None:
    env.set_wrapper_attr(name, value)


def snapshot(env: Env, key: str) -> object:
    """The driver may be on another node, where its copy holds no layers. So this one is kept until `forget`."""
    _snapshots[key] = env.get_wrapper_attr("snapshot")()
    return _snapshots[key]


def forget(keys: list[str]) -> None:
    for key in keys:
        _snapshots.pop(key, None)


def close(key: str) -> None:
    if (env := _envs.pop(key, None)) is not None:
        env.close()

"""The menu as a Gymnasium wrapper."""

from collections.abc import Mapping, Sequence
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from envdeploy.adapters.rllib.menu import Menu
from envdeploy.env import DeployEnv
from envdeploy.env.deploy_env import TaskName
from envdeploy.errors import UsageError
from envdeploy.tasks import load

Numbers = dict[str, np.ndarray]


# Gymnasium 1.4 annotates the inner env with the wrapper's types, so exact ones do not check.
class MenuEnv(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Plays a DeployEnv through a `Menu`. With `tasks`, each reset draws one of them.

    A limit is terminal, since its reward is settled and nothing is left to estimate. Only a fault truncates.
    """

    def __init__(self, env: gym.Env[Any, str], *, tasks: Sequence[TaskName] = (), menu: type[Menu] = Menu) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, tasks=tasks, menu=menu)
        super().__init__(env)
        self.observation_space, self.action_space = menu.spaces()
        self._tasks = [load(task) for task in ([tasks] if isinstance(tasks, str) else tasks)]
        self._menu, self._draws = menu(), np.random.default_rng()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Numbers, dict[str, Any]]:
        if options and options.get("snapshot"):
            raise UsageError("MenuEnv cannot go on from a snapshot, which does not hold the menu's choices.")
        if seed is not None:
            self._draws = np.random.default_rng(seed)
        drawn = {"task": self._tasks[self._draws.integers(len(self._tasks))]} if self._tasks else {}
        observation, info = self.env.reset(seed=seed, options=drawn | (options or {}))
        self._menu = type(self._menu)()
        return self._menu.see(observation), info

    def step(self, action: int) -> tuple[Numbers, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(self._menu.choose(action))
        fault = bool(info["fault"])
        return self._menu.see(observation), reward, (terminated or truncated) and not fault, fault, info


def make_env(config: Mapping[str, Any]) -> MenuEnv:
    """For `ray.tune.register_env`. `config` holds `tasks`, and any options of DeployEnv."""
    options = dict(config)
    if not (tasks := options.pop("tasks", None)):
        raise UsageError("The env's config needs `tasks`: a list of names or folders.")
    return MenuEnv(DeployEnv(**options), tasks=tasks)

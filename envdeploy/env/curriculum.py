"""More breakages as the agent gets better."""

from collections import deque
from typing import Any, SupportsFloat

import gymnasium as gym

from envdeploy.breakage.draw import TooFewBreakages
from envdeploy.env.deploy_env import DeployEnv
from envdeploy.errors import UsageError


class Curriculum(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds a breakage, up to `most`, whenever a share `threshold` of the last `window` episodes were successes.

    It starts from the env's own number, or 1. `breakages` is the number for the next reset. Episodes that end in a
    fault, go on from a snapshot or are left unfinished do not count.
    """

    def __init__(self, env: gym.Env[Any, Any], *, most: int = 4, threshold: float = 0.8, window: int = 20) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, most=most, threshold=threshold, window=window)
        super().__init__(env)
        if not isinstance(env.unwrapped, DeployEnv):
            raise UsageError(f"Curriculum wraps a DeployEnv, not {type(env.unwrapped).__name__}.")
        self._inner = env.unwrapped
        self.breakages = max(1, self._inner.options.breakages)
        if most < self.breakages or window < 1 or not 0 < threshold <= 1:
            raise UsageError(f"Curriculum needs most >= {self.breakages}, window >= 1 and 0 < threshold <= 1.")
        self._most, self._threshold = most, threshold
        self._outcomes: deque[bool] = deque(maxlen=window)
        self._counts = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._counts = not (options and options.get("snapshot"))
        number = self.breakages
        while True:
            self._inner.options = self._inner.options.model_copy(update={"breakages": number})
            try:
                return self.env.reset(seed=seed, options=options)
            except TooFewBreakages:  # A small task stays at the most that it has.
                if (number := number - 1) == 0:
                    raise

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if (terminated or truncated) and self._counts and not info["fault"]:
            outcomes = self._outcomes
            outcomes.append(info["success"])
            if len(outcomes) == outcomes.maxlen and sum(outcomes) / len(outcomes) >= self._threshold:
                self.breakages = min(self.breakages + 1, self._most)
                outcomes.clear()
        return observation, reward, terminated, truncated, info

"""An observation as a model or a person reads it."""

from collections.abc import Mapping
from typing import Any


def render_opening(observation: Mapping[str, Any]) -> str:
    """What is to be done, where, and within which limits."""
    limits = f"You have {observation['steps_left']} steps, and long output is cut in the middle."
    where = f"You are in {observation['cwd']}."
    return f"{observation['instruction'].rstrip()}\n\n{where} {limits}\n\n{observation['file_tree']}"


def render(observation: Mapping[str, Any]) -> str:
    """The last action's output and exit code."""
    parts = [observation["stdout"].rstrip("\n")]
    if observation["stderr"]:
        parts.append("[stderr]\n" + observation["stderr"].rstrip("\n"))
    parts.append(
        f"[exit code {observation['exit_code']}, in {observation['cwd']}, {observation['steps_left']} steps left]"
    )
    return "\n".join(filter(None, parts))

"""The environment as SkyRL-Gym takes it, with a reward for each turn."""

import logging
import operator
import re
from collections.abc import Mapping
from typing import Any

from envdeploy.episode import Patch, Shell
from envdeploy.episode.actions.blocks import fenced_blocks
from envdeploy.episode.options import Options
from envdeploy.errors import Fault, SetupError, UsageError
from envdeploy.rollouts.running.driven import DrivenEpisode
from envdeploy.tasks import load

try:
    from skyrl_gym.envs.base_text_env import BaseTextEnv
except ImportError as error:
    raise SetupError(f"This adapter needs its extra: pip install 'envdeploy[skyrl]' ({error}).") from error

MANNER = """\
In each reply, give one fenced block. Only the first is used. A `bash` block is run in a shell that keeps its \
directory and variables. A `diff` block holds a unified diff to apply. A `submit` block ends your work: leave it \
empty, or put in a JSON object of answers, or {"success": false} to give up."""
_NO_ACTION = Shell("echo 'Nothing was done: the reply held no bash, diff or submit block.' >&2; false")
# A tokenizer finds <|im_end|> wherever it stands, so a file could end a turn and forge the next.
_CONTROL_TOKEN = re.compile(r"<(?=[|\uff5c][^\s<>]+[|\uff5c]>)")
_log = logging.getLogger("envdeploy")

Message = dict[str, str]


class SkyRLEnv(BaseTextEnv):  # type: ignore[misc]
    """One episode of the `task` and `seed` in `extras`, which is a row of the data set.

    `env_config` and `options` hold the options of `DeployEnv`, and `out`, a folder to store episodes in. SkyRL cannot
    leave a rollout unscored, and an exception would stop the training, so a fault ends the episode, earns nothing,
    and is named in the step's metadata, the metrics and the log.
    """

    def __init__(
        self, env_config: Mapping[str, Any] | None = None, extras: Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        super().__init__()
        row, options = extras or {}, {**options, **(env_config or {})}
        try:
            name, seed = row["task"], operator.index(row["seed"])
        except (KeyError, TypeError):
            raise UsageError(
                "Each row of the data set needs a task and a whole-number seed, so that a group's rollouts face the "
                f"same problem. This one has task={row.get('task')!r} and seed={row.get('seed')!r}."
            ) from None
        task, out = load(name), options.pop("out", None)
        if not task.milestones:
            raise UsageError(f"The task {task.name} has no milestones, so it has no reward to train on.")
        # The last turn must end the episode, or its last check would never run.
        settings = Options.parse(options).for_task(task)
        self.max_turns = min(settings.max_steps, row.get("max_turns") or settings.max_steps)
        self._instruction = task.told(hints=settings.hints)
        self._driven = DrivenEpisode(
            task, seed, agent="skyrl", out=out, options=options | {"max_steps": self.max_turns}
        )
        self._fault = ""

    def init(self, prompt: list[Message]) -> tuple[list[Message], dict[str, Any]]:
        """The row's system messages are kept. The rest is replaced, since the files depend on the seed."""
        try:
            opening = self._driven.prompt()
        except Fault as fault:
            self._note(fault)
            opening = self._instruction
        system = [message for message in prompt if message["role"] == "system"]
        return [*system, _from_user(f"{opening.rstrip()}\n\n{MANNER}")], {"fault": self._fault}

    def step(self, action: str) -> dict[str, Any]:
        self.turns += 1
        if not self._fault:
            try:
                stepped = self._driven.step(_first_action(action), {"text": action})
            except Fault as fault:
                self._note(fault)
            else:
                seen = [] if stepped.over else [_from_user(stepped.text)]
                return {"observations": seen, "reward": stepped.reward, "done": stepped.over, "metadata": {"fault": ""}}
        return {"observations": [], "reward": 0.0, "done": True, "metadata": {"fault": self._fault}}

    def get_metrics(self) -> dict[str, Any]:
        """SkyRL averages each name over the episodes that have it, so a fault stays out of the mean score."""
        episode = self._driven.episode
        if self._fault or episode is None:
            return {"fault": bool(self._fault)}
        return {"fault": False, "score": episode.score, "success": episode.success, "steps": len(episode.steps)}

    def close(self) -> None:
        self._driven.close()

    def _note(self, fault: Fault) -> None:
        self._fault = str(fault) or "The sandbox failed."
        _log.warning("A rollout of %s ended in a fault: %s", self._driven.task.name, self._fault)


def _from_user(text: str) -> Message:
    return {"role": "user", "content": _CONTROL_TOKEN.sub(r"<\\", text)}


def _first_action(reply: str) -> str:
    for language, code in fenced_blocks(reply):
        if language in ("bash", "sh", "shell", "") and code.strip():
            return code  # Untyped, so that a `submit` or a diff in the wrong kind of block still counts.
        if language in ("diff", "patch"):
            return Patch(code + "\n")
        if language == "submit" and code.lstrip()[:1] in ("", "{"):
            return f"submit {code}"
    return _NO_ACTION

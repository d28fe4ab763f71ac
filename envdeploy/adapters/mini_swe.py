"""The environment as mini-swe-agent takes it."""

import json
import os
import platform
import shlex
from collections.abc import Mapping
from typing import Any, Self

from envdeploy.episode import Shell, Submit
from envdeploy.errors import SetupError
from envdeploy.rollouts.running.driven import DrivenEpisode
from envdeploy.rollouts.storage.episodes import Episode

try:
    from minisweagent.exceptions import LimitsExceeded, Submitted
except ImportError as error:
    raise SetupError(f"This adapter needs its extra: pip install 'envdeploy[mini-swe-agent]' ({error}).") from error

_DONE = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class MiniSweEnvironment:
    """One episode, for `agent.run(environment.prompt)`. A fault is raised, so the run ends with the status "Fault".

    Args:
        task: a bundled task's name, or a task's folder.
        seed: the episode's seed.
        out: a folder to store the episode in.
        env: variables to export before the first command, as in mini-swe-agent's own configs.
        options: those of `DeployEnv`.
    """

    def __init__(
        self,
        *,
        task: str | os.PathLike[str],
        seed: int = 0,
        out: str | os.PathLike[str] | None = None,
        env: Mapping[str, object] | None = None,
        **options: Any,
    ) -> None:
        self._driven = DrivenEpisode(task, seed, agent="mini-swe-agent", out=out, options=options)
        self._exports = "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in (env or {}).items())
        self.config = {"task": self._driven.task.name, "seed": seed, **options}

    @property
    def prompt(self) -> str:
        return self._driven.prompt()

    @property
    def episode(self) -> Episode | None:
        """The episode so far, with its score. It is not for the model."""
        return self._driven.episode

    def execute(self, action: Mapping[str, Any], cwd: str = "") -> dict[str, Any]:
        if self._driven.over:
            raise LimitsExceeded(_exit_message("LimitsExceeded"))
        before, self._exports = self._exports + (f"cd {shlex.quote(cwd)}\n" if cwd else ""), ""
        stepped = self._driven.step(Shell(before + str(action.get("command", ""))))
        first, _, submission = stepped.observation["stdout"].lstrip().partition("\n")
        if first.strip() == _DONE and stepped.observation["exit_code"] == 0:
            if not stepped.over:
                stepped = self._driven.step(Submit(_answers(submission)))
            if stepped.over:
                raise Submitted(_exit_message("Submitted", submission))
        if stepped.over:
            raise LimitsExceeded(_exit_message("LimitsExceeded"))
        seen = stepped.observation
        output = "\n".join(filter(None, (seen["stdout"].removesuffix("\n"), seen["stderr"].removesuffix("\n"))))
        return {"output": output, "returncode": int(seen["exit_code"]), "exception_info": ""}

    def get_template_vars(self, **more: Any) -> dict[str, Any]:
        """What the stock prompts name. The host's variables, which may hold keys, are left out."""
        host = platform.uname()
        return {"system": "Linux", "release": "", "version": "", "machine": host.machine, "prompt": self.prompt, **more}

    def serialize(self) -> dict[str, Any]:
        """For mini-swe-agent's trajectory file. The score is None until the episode ends, and after a fault."""
        kind, episode = type(self), self.episode
        config = {"environment": self.config, "environment_type": f"{kind.__module__}.{kind.__name__}"}
        score = episode.score if episode and episode.scored else None
        result = {"score": score, "fault": episode.fault if episode else ""}
        return {"info": {"config": config, "envdeploy": result}}

    def close(self) -> None:
        """An agent that stopped without submitting, as at its limit of cost, is taken to give up, and is scored."""
        try:
            if self.episode and not self._driven.over:
                self._driven.step(Submit({"success": False}))
        finally:
            self._driven.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind:  # A model's server that went down must not count as the agent's giving up.
            self._driven.close()
        self.close()


def _exit_message(status: str, submission: str = "") -> dict[str, Any]:
    return {"role": "exit", "content": submission or status, "extra": {"exit_status": status, "submission": submission}}


def _answers(submission: str) -> dict[str, Any] | None:
    try:
        answers = json.loads(submission)
    except (ValueError, RecursionError):
        return None
    return answers if isinstance(answers, dict) else None

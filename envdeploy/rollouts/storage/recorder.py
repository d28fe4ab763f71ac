"""Turning what an env has lived through into an `Episode`."""

import base64
import time
import uuid
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from envdeploy.env import DeployEnv
from envdeploy.episode import Exchange, Patch, Shell, Submit, render, render_opening
from envdeploy.episode.actions.patches import FileChange
from envdeploy.episode.observations.tokens import load_tokenizer
from envdeploy.rollouts.storage.episodes import AgentIdentity, Ending, Episode, Provenance, Step, Usage
from envdeploy.rollouts.storage.redaction import storable
from envdeploy.tasks import STAGES, Task
from envdeploy.tasks.catalogue import is_bundled

_REFUSED_KEPT = 4096


class Recorder:
    """Follows one episode, from a reset or a fork. The steps that the env has already taken are its inheritance."""

    def __init__(
        self, env: DeployEnv, agent: AgentIdentity, secrets: Collection[str], reset_seconds: float = 0
    ) -> None:
        self._env, self._agent, self._secrets = env, agent, secrets
        self._started, self._reset_seconds = _now(), reset_seconds
        self._clock = time.monotonic()
        self._provenance = env.provenance()
        self._task = env.task
        self._tokenizer = load_tokenizer(self._provenance["tokenizer"])
        self._messages: list[dict[str, Any]] = []
        self._tools: list[dict[str, Any]] | None = None
        self._history, self._verdict = env.history, env.verdict
        self._steps = [self._step(exchange, {"inherited": True}) for exchange in self._history[1:]]

    @property
    def has_own_steps(self) -> bool:
        return bool(self._steps) and not self._steps[-1].inherited

    def note(self, record: Mapping[str, Any], agent_seconds: float) -> Step:
        """Take down the step that the env has just made."""
        *unseen, latest = self._env.history[len(self._history) :]
        self._history, self._verdict = self._env.history, self._env.verdict
        self._steps += [self._step(exchange, {}) for exchange in unseen]
        self._steps.append(self._step(latest, {"agent_seconds": agent_seconds, **self._sorted_out(record)}))
        return self._steps[-1]

    def finish(self, ending: Ending, fault: str = "") -> Episode:
        opening, info = self._history[0].observation, self._history[-1].info
        fault = fault or info["fault"]
        results = {result.name: result for result in self._verdict.results} if self._verdict else {}
        goals = []
        for milestone in self._task.milestones:
            goal = {"name": milestone.name, "stage": milestone.stage, "weight": milestone.weight}
            if result := results.get(milestone.name):
                goal |= {name: getattr(result, name) for name in ("reason", "metrics", "stdout", "seconds")}
            goals.append({**goal, "passed": milestone.name in info["milestones"]})
        fields = {
            **_heading(self._task, self._agent),
            "provenance": self._provenance,
            "started": self._started,
            "seconds": time.monotonic() - self._clock + self._reset_seconds,
            "reset_seconds": self._reset_seconds,
            "prompt": render_opening(opening),
            "tools": self._tools,
            "ending": "fault" if fault else ending,
            "fault": fault,
            "stages": {stage: share for stage, share in zip(STAGES, info["stages"], strict=True) if share >= 0},
            "milestones": goals,
            **{name: info[name] for name in ("score", "success", "false_claim")},
        }
        return Episode.model_validate({**storable(fields, self._secrets), "steps": self._steps})

    def _step(self, exchange: Exchange, more: dict[str, Any]) -> Step:
        output = render(exchange.observation)
        fields = {
            **_call(exchange.action),
            "output": output,
            "output_tokens": self._tokenizer.count(output),
            "exit_code": int(exchange.observation["exit_code"]),
            "cwd": exchange.observation["cwd"],
            "reward": exchange.reward,
            "running": exchange.running,
            "reply": exchange.reply,
            "written": [_written(change) for change in exchange.changes],
            **{name: exchange.info[name] for name in ("score", "milestones", "timed_out")},
            **{name: getattr(exchange.cost, name) for name in ("command_seconds", "check_seconds", "cache_misses")},
        }
        return Step.model_validate({**storable(fields, self._secrets), **more})

    def _sorted_out(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Move the keys that have a meaning to their fields. One of another shape stays in the record as it is."""
        record = storable(given if isinstance(given, Mapping) else {"value": given}, self._secrets, hide_fields=True)
        fields: dict[str, Any] = {"record": record}
        if isinstance(record.get("text"), str):
            fields["text"] = record.pop("text")
        if _is_list_of_objects(record.get("tools")):
            self._tools = record.pop("tools")
        if _is_list_of_objects(record.get("messages")):
            messages = record.pop("messages")
            pairs = zip(messages, self._messages, strict=False)
            kept = next((at for at, (new, old) in enumerate(pairs) if new != old), None)
            kept = min(len(messages), len(self._messages)) if kept is None else kept
            fields["chat"] = {"kept": kept, "added": messages[kept:]}
            self._messages = messages
        if usage := _usage(record.get("usage")):
            fields["usage"] = usage
            if record["usage"].keys() <= Usage.model_fields.keys():
                del record["usage"]
        return fields


def unstarted(task: Task, agent: AgentIdentity, provenance: Provenance, fault: str) -> Episode:
    """An episode of which nothing is left but its fault: the reset failed, or the worker died."""
    fields = {**_heading(task, agent), "provenance": provenance.model_dump(), "started": _now(), "fault": fault}
    return Episode.model_validate({**storable(fields), "ending": "fault"})


def tokens_in(record: object) -> int:
    """What a turn's record says that the model read and wrote."""
    usage = _usage(storable(record.get("usage"))) if isinstance(record, Mapping) else None
    return usage.tokens if usage else 0


def _heading(task: Task, agent: AgentIdentity) -> dict[str, Any]:
    return {
        "id": str(uuid.uuid4()),
        "agent": agent.model_dump(),
        "task_folder": task_folder(task),
        "metadata": task.metadata,
    }


def task_folder(task: Task) -> str | None:
    """Where the task is found again. A bundled one is found by name, wherever envdeploy is installed."""
    return None if is_bundled(task) else str(task.folder)


def _call(action: object) -> dict[str, Any]:
    if isinstance(action, Submit):
        return {"tool": "submit", "arguments": {"answers": action.answers} if action.answers else {}}
    if isinstance(action, Patch):
        return {"tool": "patch", "arguments": {"diff": action.diff}}
    if isinstance(action, Shell):
        return {"tool": "shell", "arguments": {"command": action.command}}
    return {"tool": "shell", "arguments": {"command": str(action)[:_REFUSED_KEPT]}, "refused": True}


def _written(change: FileChange) -> dict[str, Any]:
    fields = {"path": change.path, "executable": change.executable, "renamed_from": change.renamed_from}
    if change.after is None:
        return fields
    try:
        return {**fields, "text": change.after.decode()}
    except UnicodeDecodeError:
        return {**fields, "base64": base64.b64encode(change.after).decode()}


def _usage(given: object) -> Usage | None:
    if not isinstance(given, dict):
        return None
    details = given.get("prompt_tokens_details")
    cached = details.get("cached_tokens") if isinstance(details, dict) else None
    counts = {name: value for name, value in {"cached_tokens": cached, **given}.items() if value is not None}
    try:
        return Usage.model_validate(counts)
    except ValidationError:
        return None


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")

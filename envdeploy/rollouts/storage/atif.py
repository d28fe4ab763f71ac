"""Episodes as ATIF, the trajectory format of Harbor. What ATIF has no field for goes under `extra`."""

from typing import Any

from pydantic import ValidationError

from envdeploy.errors import UsageError
from envdeploy.rollouts.storage.chat import TOOLS, call_id
from envdeploy.rollouts.storage.episodes import Episode, Step, Usage

FORMAT = 1
_SCHEMA = "ATIF-v1.8"
_SERIES = {"prompt_token_ids": (int,), "completion_token_ids": (int,), "logprobs": (int, float)}


def to_atif(episode: Episode) -> dict[str, Any]:
    agent: dict[str, Any] = {
        "name": episode.agent.name,
        "version": episode.agent.version,
        "tool_definitions": list(TOOLS),
        "extra": {"options": episode.agent.options},
    }
    models = [episode.agent.options.get("model"), *(step.record.get("model") for step in episode.steps)]
    if model := next((model for model in models if isinstance(model, str)), None):
        agent["model_name"] = model
    totals = {f"total_{name}": value for name, value in episode.usage.model_dump().items()}
    rest = episode.model_dump(mode="json", exclude={"id", "agent", "prompt", "steps"})
    return {
        "schema_version": _SCHEMA,
        "session_id": episode.id,
        "trajectory_id": episode.id,
        "agent": agent,
        "extra": {"envdeploy": {"format": FORMAT, **rest}},
        "final_metrics": {
            **totals,
            "total_steps": len(episode.steps) + 1,
            "extra": {"reward": episode.total_reward},
        },
        "steps": [
            {"step_id": 1, "source": "user", "timestamp": episode.started, "message": episode.prompt},
            *(_step_to_atif(index, step) for index, step in enumerate(episode.steps)),
        ],
    }


def from_atif(document: Any) -> Episode:
    """The episode in a parsed file. Raises `UsageError` with the reason if there is none."""
    try:
        own = document["extra"]["envdeploy"]
        version = own["format"]
    except (KeyError, TypeError):
        raise UsageError("it is not an episode of envdeploy") from None
    if version != FORMAT:
        raise UsageError(f"its format is {version!r} and this release reads {FORMAT}, so upgrade envdeploy")
    try:
        agent, (opening, *steps) = document["agent"], document["steps"]
        if len(steps) + 1 != document["final_metrics"]["total_steps"]:
            raise UsageError("some of its steps are missing")
        return Episode.model_validate(
            {
                **own,
                "id": document["trajectory_id"],
                "agent": {"name": agent["name"], "version": agent["version"], "options": agent["extra"]["options"]},
                "prompt": opening["message"],
                "steps": [_step_from_atif(step) for step in steps],
            }
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}") from None
    except KeyError as error:
        raise UsageError(f"the field {error} is missing") from None
    except UsageError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError):
        raise UsageError("its steps or its agent have the wrong shape") from None


def _step_to_atif(index: int, step: Step) -> dict[str, Any]:
    record = dict(step.record)
    metrics = step.usage.model_dump() if step.usage else {}
    for name, kinds in _SERIES.items():
        series = record.get(name)
        if isinstance(series, list) and all(type(item) in kinds for item in series):
            metrics[name] = record.pop(name)
    placed = {"tool", "arguments", "output", "text", "usage", "inherited", "record"}
    extra = step.model_dump(mode="json", exclude=placed, exclude_defaults=True)
    return {
        "step_id": index + 2,
        "source": "agent",
        "message": step.text,
        "tool_calls": [{"tool_call_id": call_id(index), "function_name": step.tool, "arguments": step.arguments}],
        "observation": {"results": [{"source_call_id": call_id(index), "content": step.output}]},
        **({"metrics": metrics} if metrics else {}),
        **({"is_copied_context": True} if step.inherited else {}),
        "extra": {**extra, "record": record} if record else extra,
    }


def _step_from_atif(step: dict[str, Any]) -> dict[str, Any]:
    call, metrics = step["tool_calls"][0], step.get("metrics", {})
    return {
        **step["extra"],
        "tool": call["function_name"],
        "arguments": call["arguments"],
        "output": step["observation"]["results"][0]["content"],
        "text": step["message"],
        "inherited": step.get("is_copied_context", False),
        "usage": metrics if metrics.keys() & Usage.model_fields.keys() else None,
        "record": {**step["extra"].get("record", {}), **{name: metrics[name] for name in _SERIES if name in metrics}},
    }

"""Episodes with known numbers, for the code that only reads them."""

import uuid

from envdeploy.episode.observations.tokens import resolve_tokenizer
from envdeploy.episode.options import Options
from envdeploy.rollouts.storage.episodes import AgentIdentity, Episode, Provenance, Step
from envdeploy.rollouts.storage.store import add_episode
from envdeploy.tasks import load, task_hash


def step(command, reward=0.0, **fields):
    defaults = {"tool": "shell", "arguments": {"command": command}, "output": f"ran {command}", "exit_code": 0}
    return Step(**{**defaults, "cwd": "/workspace", "reward": reward, "score": 0, **fields})


def submit(reward=0.0, **answers):
    return step("", reward, tool="submit", arguments={"answers": answers} if answers else {}, output="")


def episode(*steps, task="alpha", seed=0, options=None, **fields):
    """Its score is the sum of its steps' rewards."""
    score, scored = 0.0, []
    for item in steps:
        score += item.reward
        scored.append(item.model_copy(update={"score": score}))
    origin = Provenance(
        task=task, task_hash="h", image="cpu", backend="native", seed=seed, options=options or {}, tokenizer="bytes"
    )
    defaults = {
        "id": str(uuid.uuid4()),
        "agent": AgentIdentity(name="made-up"),
        "started": "2026-01-01T00:00:00+00:00",
        "prompt": f"Deploy {task}.",
        "ending": "submitted",
        "score": score,
        "success": score == 1,
        "stages": {"setup": score},
    }
    return Episode(provenance=origin, steps=scored, **{**defaults, **fields})


def played(task, outcomes, seed=0, *, variant="", options=None, **fields):
    """Episodes of a real task, one for each 1 or 0 of `outcomes`. With a `variant`, they had one breakage."""
    task, given = load(task), {"breakages": int(bool(variant)), **(options or {})}
    options = Options(**given).for_task(task).model_dump(mode="json") | {"tokenizer": resolve_tokenizer("auto")}
    origin = {"task_hash": task_hash(task), **({"variant": {"id": variant}} if variant else {})}
    for outcome in outcomes:
        steps = step(f"try {outcome}", int(outcome)), submit()
        made = episode(*steps, task=task.name, seed=seed, options=options, task_folder=str(task.folder), **fields)
        yield made.model_copy(update={"provenance": made.provenance.model_copy(update=origin)})


def stored(folder, *episodes):
    for item in episodes:
        add_episode(folder, item)
    return folder

"""Episodes with known numbers, for the code that only reads them."""

import uuid

from envdeploy.rollouts.storage.episodes import AgentIdentity, Episode, Provenance, Step
from envdeploy.rollouts.storage.store import add_episode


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


def stored(folder, *episodes):
    for item in episodes:
        add_episode(folder, item)
    return folder

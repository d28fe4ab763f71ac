"""Replays episodes through the public API of whichever envdeploy is on the path: replay.py PLAN RESULT, both JSON."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import envdeploy

_ACTIONS = {"shell": envdeploy.Shell, "patch": envdeploy.Patch}


def used_env(folder, reward):
    """As in training, where an env has had an episode before."""
    env = envdeploy.DeployEnv(folder, backend="native", reward=reward, tokenizer="o200k_base")
    env.reset()
    env.step("seq 10000")  # Long output loads the tokenizer.
    env.close()
    return env


def play(env, recording):
    actions = [_ACTIONS[tool](text) for action in recording["actions"] for tool, text in action.items()]
    steps, started = [], time.time()
    with env:
        env.reset(seed=recording["seed"])
        reset = time.time() - started
        for action in [*actions, envdeploy.Submit()]:
            observation, *_, info = env.step(action)
            if info["fault"]:
                sys.exit(f"A fault ended the episode of {info['task']}: {info['fault']}")
            cost, status = env.last_step, int(observation["exit_code"])
            steps.append({"command": cost.command_seconds, "check": cost.check_seconds, "exit_code": status})
        milestones = {result.name: result.seconds for result in env.verdict.results}
        submitted = time.time()
    ended = time.time()
    times = {"started": started, "ended": ended, "reset": reset, "verdict": steps.pop()["check"]}
    return times | {"closing": ended - submitted, "steps": steps, "milestones": milestones, "score": info["score"]}


def main(plan, result):
    recordings = plan["recordings"]
    envs = [used_env(Path(plan["tasks"], name), plan["reward"]) for name in recordings]
    with ThreadPoolExecutor(plan["at_once"]) as pool:
        episodes = dict(zip(recordings, pool.map(play, envs, recordings.values()), strict=True))
    result.write_text(json.dumps(episodes))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))

import json

import gymnasium as gym
import pytest

from envdeploy import Record, Submit, Turn, UsageError
from envdeploy.rollouts.export.training_data import export_dpo
from envdeploy.rollouts.storage.chat import conversations
from envdeploy.rollouts.storage.store import read_episodes
from tests.toy_task import CONFIGURE, DOWNLOAD, MEND


def episodes_in(folder):
    return sorted((episode for _, episode in read_episodes([folder])), key=lambda episode: episode.score)


def test_an_episode_is_stored_as_it_ends_or_is_left(make_env, toy, tmp_path):
    env = Record(gym.wrappers.TransformReward(make_env(toy), lambda reward: 10 * reward), tmp_path, agent="me")
    env.reset(seed=3)
    assert env.step(CONFIGURE)[1] == 2.5
    env.step(Submit())
    (first,) = episodes_in(tmp_path)
    assert (first.agent.name, first.provenance.seed, first.total_reward, first.ending) == ("me", 3, 0.25, "submitted")
    env.reset()
    env.reset()
    env.step("true")
    env.reset()
    env.step(f"{CONFIGURE}; {DOWNLOAD}")
    env.close()
    env.close()
    assert [(episode.score, episode.ending) for episode in episodes_in(tmp_path)] == [
        (0, "unfinished"),
        (0.25, "submitted"),
        (0.5, "unfinished"),
    ]


def test_branches_carry_the_steps_before_them_and_make_a_pair(make_env, toy, tmp_path):
    folder = tmp_path / "episodes"
    trunk = make_env(toy)
    trunk.reset(seed=1)
    trunk.step(CONFIGURE)
    with Record(trunk.unwrapped.fork(), folder) as fork:
        fork.step(MEND)
        fork.step(Submit())
    other = Record(make_env(toy), folder)
    other.reset(options={"snapshot": trunk.unwrapped.snapshot()})
    other.step("rm mode.txt")
    other.step(Submit())

    for episode, rewards in zip(episodes_in(folder), ([0.25, -0.25, 0], [0.25, 0.5, 0]), strict=True):
        assert [step.reward for step in episode.steps] == rewards
        assert [step.inherited for step in episode.steps] == [True, False, False]
        assert "mode.txt" not in episode.prompt.rpartition("You are in")[2]
    assert export_dpo(read_episodes([folder]), tmp_path / "pairs.jsonl") == 1
    row = json.loads((tmp_path / "pairs.jsonl").read_text())
    calls = [row[side][at]["tool_calls"][0] for side, at in (("prompt", 1), ("chosen", 0), ("rejected", 0))]
    assert [call["function"]["arguments"]["command"] for call in calls] == [CONFIGURE, MEND, "rm mode.txt"]


def test_a_growing_chat_is_stored_once_and_as_it_was(make_env, toy, tmp_path):
    env = Record(make_env(toy), tmp_path)
    env.reset()
    messages = [{"role": "system", "content": "the system prompt"}]
    for action in ("pwd", "ls", "submit"):
        messages += [{"role": "user", "content": "go on"}, {"role": "assistant", "content": action}]
        env.step(Turn(action, {"messages": messages}))
    ((file, episode),) = read_episodes([tmp_path])
    assert conversations(episode) == [messages]
    assert file.read_text().count("the system prompt") == 1


def test_any_action_and_any_record_can_be_stored(make_env, toy, tmp_path):
    env = Record(make_env(toy), tmp_path)
    env.reset()
    odd = {"usage": {"prompt_tokens": "many"}, "messages": "none", "logprobs": [float("-inf")], "text": 3}
    for action in ("echo \ud800", "a\0b", "x" * 5_000_000, 7, "submit {broken", Turn("true", odd), "submit"):
        env.step(action)
    ((file, episode),) = read_episodes([tmp_path])
    assert len(episode.steps) == 7 and file.stat().st_size < 50_000
    assert episode.steps[5].record == {**odd, "logprobs": [None]}


def test_each_env_of_a_vector_is_recorded(make_env, toy, tmp_path):
    envs = gym.vector.SyncVectorEnv([lambda: Record(make_env(toy), tmp_path)] * 2)
    envs.reset(seed=0)
    envs.step([CONFIGURE, "true"])
    envs.step(["submit", "submit"])
    assert [(episode.provenance.seed, episode.score) for episode in episodes_in(tmp_path)] == [(1, 0), (0, 0.25)]
    with pytest.raises(UsageError, match="wrap each"):
        Record(envs, tmp_path)

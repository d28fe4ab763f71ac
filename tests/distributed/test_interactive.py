"""A command that outlasts its step, in a Ray worker."""

import pytest

import envdeploy
from envdeploy.episode import render
from tests import dialogue


@pytest.mark.slow
def test_in_a_run(toy, tmp_path):
    agent = dialogue.__file__
    summary = envdeploy.run(toy, agent, episodes=2, workers=2, out=tmp_path, tokenizer="bytes", **dialogue.OPTIONS)
    assert summary.mean_score == 1


def test_in_a_vector_env_beside_another_command_that_waits(toy, make_vec):
    def step(action):
        envs.send([action], [0])
        _, observations, rewards, *_ = envs.recv()
        earned.append(rewards[0])
        return render({name: values[0] for name, values in observations.items()})

    envs, earned = make_vec(toy, num_envs=2, **dialogue.OPTIONS), []
    envs.reset(seed=0)
    envs.step(["true", "cat >typed; cat typed"])
    dialogue.play(step)
    assert sum(earned) == 1
    envs.snapshot(1)
    seen = [envs.step(["true", action])[0]["stdout"][1] for action in ("mine", "C-d")]
    while not any(seen) and len(seen) < 50:
        seen.append(envs.step(["true", "wait"])[0]["stdout"][1])
    assert "".join(seen) == "mine\n"

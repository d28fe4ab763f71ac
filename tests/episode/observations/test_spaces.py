import pickle

import gymnasium as gym
import pytest
from gymnasium.spaces import Text, flatdim, flatten, flatten_space, unflatten
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv
from gymnasium.vector.utils import batch_space

from envdeploy.episode.actions.parsing import Patch, Shell, Submit, parse_action
from envdeploy.episode.observations.spaces import MAX_STEPS, MAX_TEXT, action_space, observation_space


def observation(text):
    texts = {"instruction": "Déployez", "stdout": text, "stderr": "", "cwd": "/", "file_tree": "└ a"}
    return {**texts, "exit_code": 255, "steps_left": MAX_STEPS}


class Echo(gym.Env):
    def __init__(self):
        self.observation_space, self.action_space = observation_space(), action_space()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return observation("start"), {}

    def step(self, action):
        return observation(action), 0.0, False, False, {}


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # Of what earlier tests left to be collected.
def test_check_env():
    check_env(Echo(), skip_render_check=True)


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize(
    ("kind", "options"), [(SyncVectorEnv, {}), (AsyncVectorEnv, {}), (AsyncVectorEnv, {"shared_memory": False})]
)
def test_vector_envs_return_the_true_text(kind, options, copy):
    envs = kind([Echo, Echo], copy=copy, **options)
    try:
        first, _ = envs.reset(seed=0)
        assert first["stdout"] == ("start", "start")
        for actions in [("🙂" * MAX_TEXT, "ls -l\n"), ("", "漢\U0010ffff")]:
            batch = envs.step(actions)[0]
            assert batch["stdout"] == actions
            assert (batch["stdout"][-1], batch["stdout"][:1]) == (actions[1], actions[:1])
            assert batch in envs.observation_space
            assert pickle.loads(pickle.dumps(batch))["stdout"] == actions
        if copy:
            assert type(first["stdout"]) is tuple and first["stdout"] == ("start", "start")
    finally:
        envs.close()


@pytest.mark.parametrize("text", ["", "ls -l\n🙂\U0010ffff", "x" * MAX_TEXT], ids=len)
def test_flatten(text):
    space = observation_space()
    flat = flatten(space, observation(text))
    assert flat.shape == (flatdim(space),) and flat in flatten_space(space)
    assert unflatten(space, flat) == observation(text)


def test_membership():
    assert all(action in action_space() for action in ("", "ls -l", Shell("é"), Patch("x"), Submit({"a": 1})))
    assert b"ls" not in action_space()
    assert observation("x" * (MAX_TEXT + 1)) not in observation_space()


def test_equality_and_pickling():
    assert pickle.loads(pickle.dumps(observation_space())) == observation_space()
    assert batch_space(observation_space(), 2)["cwd"][1] == observation_space()["cwd"] != action_space()
    assert observation_space()["cwd"] != Text(MAX_TEXT, min_length=0)


def test_samples_are_seeded_and_harmless():
    def draw(seed):
        space = action_space()
        space.seed(seed)
        return [space.sample() for _ in range(50)]

    assert draw(1) == draw(1) != draw(2)
    for action in draw(1):
        assert type(parse_action(action)) is Shell
        assert action.startswith("echo ") and action.replace(" ", "").isalnum()
    assert observation_space().sample() in observation_space()

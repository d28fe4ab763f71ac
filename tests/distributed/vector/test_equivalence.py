"""RayVectorEnv against SyncVectorEnv, on real sandboxes."""

import contextlib

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers

import envdeploy
from envdeploy import Patch, Submit
from tests.distributed.watching import limited, seeds
from tests.toy_task import CONFIGURE, DOWNLOAD, MEND

PATCH = Patch("--- a/add.sh\n+++ b/add.sh\n@@ -1 +1 @@\n-echo $(($1 - $2))\n+echo $(($1 + $2))\n")
SCRIPT = [
    [CONFIGURE, "cd /tmp; echo é😀 >&2; false", "touch done"],
    [PATCH, "submit", "echo \0"],
    [DOWNLOAD, "pwd", Submit({"success": False})],
    [Submit(), MEND, "pwd"],
    ["ls", "true", "true"],
    ["ls", "true", "exit 3"],
    ["ls", "true", "true"],
]


def same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True), f"{ours}\n!=\n{theirs}"
    return ours


@pytest.mark.parametrize("mode", AutoresetMode)
def test_every_step_equals_that_of_sync_vector_env(mode, toy, make_task, make_vec, make_env):
    tasks = [toy, toy, make_task(limited())]
    options = {"max_steps": 4, "step_cost": 0.01}
    ours = make_vec(tasks, autoreset_mode=mode, **options)
    theirs = SyncVectorEnv([lambda task=task: make_env(task, **options) for task in tasks], autoreset_mode=mode)
    for name in ("observation_space", "action_space", "single_observation_space", "single_action_space", "metadata"):
        assert getattr(ours, name) == getattr(theirs, name)

    same(ours.reset(seed=7), theirs.reset(seed=7))
    endings, best = set(), 0
    for actions in SCRIPT:
        observations, _, terminated, truncated, infos = same(ours.step(actions), theirs.step(tuple(actions)))
        assert observations in ours.observation_space
        assert seeds(ours) == seeds(theirs)
        endings |= set(zip(terminated, truncated, strict=True))
        best = max(best, infos["score"][0])
        if mode == AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            with pytest.raises(gym.error.ResetNeeded, match="reset_mask"):
                ours.step(actions)
            same(ours.reset(options={"reset_mask": ended}), theirs.reset(options={"reset_mask": ended}))
    assert (endings, best) == ({(False, False), (True, False), (False, True)}, 1)

    same(ours.reset(seed=[3, None, 3]), theirs.reset(seed=[3, None, 3]))
    assert seeds(ours) == seeds(theirs)
    assert ours.np_random_seed == theirs.np_random_seed


@pytest.mark.slow_on_docker
def test_gym_make_vec_works_under_the_standard_wrappers(toy, backend):
    def wrapped(**more):
        envs = gym.make_vec("envdeploy/Deploy-v0", num_envs=2, task=toy, backend=backend, max_episode_steps=2, **more)
        envs = wrappers.FilterObservation(envs, ["stdout", "exit_code"])
        envs = wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(envs))
        return contextlib.closing(wrappers.DictInfoToList(envs))

    with wrapped() as ours, wrapped(vectorization_mode="sync") as theirs:
        assert isinstance(ours.unwrapped, envdeploy.RayVectorEnv)
        same(ours.reset(seed=0), theirs.reset(seed=0))
        for actions in [(CONFIGURE, "echo hi"), ("true", "true")]:
            *step, infos = ours.step(actions)
            same(step, list(theirs.step(actions)[:4]))
        assert step[3].all()
        assert [(info["episode"]["r"], info["episode"]["l"]) for info in infos] == [(0.25, 2), (0, 2)]
        ours.step(ours.action_space.sample())


def test_wrappers_of_single_envs_run_in_the_worker(toy, make_vec):
    def exit_code_only(env):
        return gym.wrappers.TransformObservation(env, lambda seen: seen["exit_code"], gym.spaces.Discrete(256))

    envs = make_vec(toy, 2, wrappers=[exit_code_only])
    envs.reset()
    assert envs.single_observation_space == gym.spaces.Discrete(256)
    same(envs.step(np.array(["(exit 4)", "true"]))[0], np.array([4, 0]))

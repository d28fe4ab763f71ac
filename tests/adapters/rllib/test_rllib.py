import json
import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import yaml

import envdeploy
from envdeploy import UsageError
from envdeploy.adapters.rllib import Menu, MenuEnv, make_env
from envdeploy.adapters.rllib.clues import clues
from tests.conftest import require_backend

ROOT = Path(__file__).parents[3]
NAMES = list(Menu.commands)


def offered(observation):
    return {name for name, on in zip(NAMES, observation["action_mask"], strict=True) if on}


@pytest.fixture
def env():
    options = {"breakages": 1, "breakage_kinds": "lost-execute-bit", "max_steps": 3, "reward": "final"}
    with make_env({"tasks": ["picosat"], "backend": require_backend("native"), **options}) as made:
        yield made


def test_a_repair_is_offered_once_its_error_was_seen_and_a_limit_is_terminal(env):
    observation, _ = env.reset(seed=0)
    assert offered(observation) == {"try", "submit", "activate", "ldconfig"}
    assert env.step(NAMES.index("chmod"))[1:4] == (0, False, False)
    assert "Nothing seen so far fits chmod" in env.unwrapped.history[-1].observation["stderr"]
    observation, *_ = env.step(np.int64(NAMES.index("try")))
    assert "chmod" in offered(observation) and observation in env.observation_space
    assert env.step(NAMES.index("chmod"))[1:4] == (1, True, False)


def test_the_first_observation_is_the_same_whatever_was_broken():
    with make_env({"tasks": "picosat", "breakages": 1, "backend": require_backend("native")}) as env:
        starts = [(env.reset(seed=seed)[0]["observations"].tobytes(), env.unwrapped.variant.id) for seed in range(3)]
    seen, variants = map(set, zip(*starts, strict=True))
    assert len(seen) == 1 and len(variants) > 1


def test_only_a_fault_truncates(make_env, make_task):
    toml = 'format = 1\nnetwork = "none"\n[[milestones]]\nname = "m"\nstage = "setup"\nrun = "true"\njudge = "false"\n'
    env = MenuEnv(make_env(make_task(toml), backend=require_backend("native")))
    env.reset(seed=0)
    _, reward, terminated, truncated, info = env.step(NAMES.index("submit"))
    assert (reward, terminated, truncated) == (0, False, True) and "gives no verdict" in info["fault"]


def test_bad_input(env):
    env.reset(seed=0)
    with pytest.raises(UsageError, match="from 0 to"):
        env.step(len(NAMES))
    with pytest.raises(UsageError, match="snapshot"):
        env.reset(options={"snapshot": env.unwrapped.snapshot()})
    with pytest.raises(UsageError, match="needs `tasks`"):
        make_env({})
    assert isinstance(env.action_space, gym.spaces.Discrete)


def test_clues_hold_no_shell_syntax():
    text = "/bin/a;b: 3: $(reboot): command not found\nKeyError: 'A;B'\nNo module named 'x`y`'\n"
    found = clues(text + "cd to /a$b\n/c/d: exit code 2\n")
    assert found["program"] == "/c/d" and all(shlex.split(value) == [value] for value in found.values())


def test_the_scripted_policy_repairs():
    options = {"breakages": 1, "breakage_kinds": "cuda-assumed,stale-build", "max_steps": 4, "reward": "final"}
    assert envdeploy.run("picosat", "menu", episodes=2, backend=require_backend("native"), **options).success_rate == 1


def test_one_iteration_of_ppo_and_its_checkpoint_as_an_agent(tmp_path):
    torch = pytest.importorskip("torch")
    pytest.importorskip("ray.rllib")
    config = yaml.safe_load((ROOT / "configs" / "ppo.yaml").read_text()) | {"iterations": 1, "runners": 2}
    config["env"] |= {"tasks": ["picosat"], "breakage_kinds": "lost-execute-bit", "backend": require_backend("native")}
    config["ppo"] |= {"train_batch_size_per_learner": 48, "minibatch_size": 24, "lr": "2e-3"}
    (tmp_path / "ppo.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, ROOT / "baselines" / "ppo.py", tmp_path / "ppo.yaml", "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    point = json.loads((tmp_path / "out" / "curve.jsonl").read_text())
    assert point["steps"] == 48 and point["episodes"] >= 10 and point["faults"] == 0
    assert torch.load(tmp_path / "out" / "policy.pt")["policy.2.weight"].any()  # It starts at zero.
    summary = envdeploy.run("picosat", tmp_path / "out", breakages=1, max_steps=4, reward="final")
    assert (summary.episodes, summary.faults) == (1, 0)

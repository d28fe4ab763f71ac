"""The Gymnasium contract: options, spaces, endings."""

import subprocess
import sys

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

import envdeploy
from envdeploy import Submit, UsageError
from tests.toy_task import CONFIGURE, FILES, TOML


# What earlier tests left unclosed may be collected during this one.
@pytest.mark.filterwarnings("error", "ignore::ResourceWarning", "ignore:The .* backend cannot enforce")
def test_check_env_passes(make_env, toy, backend):
    check_env(make_env(toy, backend=backend).unwrapped)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_envs_return_the_true_text(toy, backend, mode):
    envs = gym.make_vec("envdeploy/Deploy-v0", 2, vectorization_mode=mode, task=toy, backend=backend)
    try:
        envs.reset(seed=0)
        observations, rewards, _, _, infos = envs.step(["echo héllo 😀", CONFIGURE])
        assert tuple(observations["stdout"]) == ("héllo 😀\n", "")
        assert rewards.tolist() == infos["score"].tolist() == [0.0, 0.25]
    finally:
        envs.close()


def test_the_constructor_starts_nothing(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_SCRATCH", str(tmp_path / "scratch"))
    envdeploy.DeployEnv(toy).close()
    assert not (tmp_path / "scratch").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_step": 3}, "Unknown option max_step"),
        ({"reward": "dense"}, "reward='dense'"),
        ({"max_steps": 0}, "than 0"),
    ],
)
def test_a_bad_option_is_named(toy, options, message):
    with pytest.raises(UsageError, match=message):
        envdeploy.DeployEnv(toy, **options)


def test_a_bad_reset_loses_nothing(make_env, toy):
    env = make_env(toy)
    env.reset()
    env.step("A=kept")
    for options in ({"tusk": "x"}, {"task": "no-such-task"}, {"snapshot": 3}):
        with pytest.raises(UsageError):
            env.reset(options=options)
    assert env.step("echo $A")[0]["stdout"] == "kept\n"


def test_info_keeps_its_keys_and_types(make_env, toy):
    env = make_env(toy)
    infos = [env.reset()[1], *(env.step(action)[4] for action in ("\0", CONFIGURE, "submit"))]
    types = {"task": str, "score": float, "milestones": tuple, "fault": str}
    types |= dict.fromkeys(["success", "false_claim", "timed_out"], bool)
    for info in infos:
        assert {key: type(value) for key, value in info.items() if key != "stages"} == types
    assert infos[-1]["stages"].tolist() == [1, 0, -1, 0, -1]


def test_the_step_limit_truncates_and_then_a_reset_is_needed(make_env, toy):
    env = make_env(toy, max_steps=2, reward="final")
    env.reset()
    assert env.step(CONFIGURE)[1:4] == (0.0, False, False)
    observation, *ending, info = env.step("true")
    assert (observation["steps_left"], ending, info["false_claim"]) == (0, [0.25, False, True], False)
    with pytest.raises(gym.error.ResetNeeded):
        env.step("true")


def test_only_commands_use_up_the_time(make_env, make_task):
    slow_check = TOML.replace("sh /verifier/mode.sh", "test -e quick || sleep 2.5; sh /verifier/mode.sh")
    env = make_env(make_task(slow_check, FILES), max_seconds=2)
    env.reset()
    assert env.step(CONFIGURE)[1:4] == (0.25, False, False)
    observation, _, _, truncated, info = env.step(": >quick; sleep 60")
    assert (observation["exit_code"], truncated, info["timed_out"], info["score"]) == (124, True, True, 0.25)


def test_an_action_after_the_wall_clock_limit_is_not_taken(make_env, make_task):
    env = make_env(make_task(TOML + "[limits]\nwall_seconds = 0.000001\n", FILES))
    env.reset()
    observation, reward, _, truncated, _ = env.step(CONFIGURE)
    assert (reward, truncated, "time is up" in observation["stderr"]) == (0, True, True)


@pytest.mark.parametrize(("action", "false_claim"), [(Submit(), True), ('submit {"success": false}', False)])
def test_costs(make_env, toy, action, false_claim):
    env = make_env(toy, step_cost=0.125, false_claim_cost=0.5)
    env.reset()
    assert env.step(CONFIGURE)[1] == 0.125
    _, reward, terminated, _, info = env.step(action)
    assert (reward, terminated, info["false_claim"]) == (-0.125 - 0.5 * false_claim, True, false_claim)


def test_reset_switches_task_and_starts_afresh(make_env, toy, make_task):
    env = make_env(toy)
    env.reset()
    env.step("touch /tmp/old; export OLD=1")
    other = make_task(TOML.replace("[source]", 'workspace = "/data/repo"\nenv = { NEW = "2" }\n[source]'), FILES)
    observation, info = env.reset(options={"task": other})
    assert (info["task"], observation["cwd"]) == (other.name, "/data/repo")
    assert env.step("ls /tmp; echo $OLD$NEW")[0]["stdout"] == "2\n"
    assert env.unwrapped.read_file("add.sh") == FILES["source/add.sh"].encode()


def test_a_task_prepares_its_own_user(make_env, make_task, backend):
    toml = TOML.replace("[source]", 'user = "ada"\n[source]')
    env = make_env(make_task(toml, FILES | {"prepare.sh": "useradd -m ada\n"}), backend=backend)
    env.reset()
    assert env.step("whoami; echo $HOME; touch /etc/x || echo no")[0]["stdout"] == "ada\n/home/ada\nno\n"
    assert env.step(env.unwrapped.reference()[0])[4]["success"]


def test_a_failing_preparation_shows_its_output(make_env, make_task):
    with pytest.raises(envdeploy.TaskError, match=r"prepare\.sh exited with 3:\nno luck"):
        make_env(make_task(TOML, FILES | {"prepare.sh": "echo no luck; exit 3\n"})).reset()


def test_signals_that_the_owner_ignores_or_blocks_reach_commands(toy, backend):
    script = (
        "import signal, sys, envdeploy\n"
        "signal.signal(signal.SIGQUIT, signal.SIG_IGN); signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])\n"
        "with envdeploy.DeployEnv(sys.argv[1], backend=sys.argv[2], reward='final') as env:\n"
        "    env.reset()\n"
        "    print(*(env.step(f'sh -c \"kill -{name} \\\\$\\\\$\"')[0]['exit_code'] for name in ('QUIT', 'USR1')))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, toy, backend], text=True) == "131 138\n"

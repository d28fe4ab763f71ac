"""Calls that an env cannot serve get a clear error, and disturb nothing."""

import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from envdeploy import DeployEnv, UsageError
from envdeploy.tasks import load
from tests.conftest import require_backend
from tests.waiting import wait_until


def test_a_second_call_is_refused_while_a_step_runs(make_env, toy):
    env = make_env(toy).unwrapped
    env.reset(seed=0)
    session = env._episode.session
    sandbox = session.sandbox
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(env.step, "until [ -e /dev/shm/go ]; do sleep 0.01; done; echo whole")
        try:
            wait_until(lambda: env._episode.progress.steps)
            for call in (lambda: env.step("true"), env.reset, env.fork, env.snapshot, env.verify):
                with pytest.raises(UsageError, match="while another call to this env is running"):
                    call()
        finally:
            session._supervisor.tell(": >/dev/shm/go")
        assert first.result()[0]["stdout"] == "whole\n"
    assert env._episode.session.sandbox is sandbox and len(env.history) == 2


def test_only_an_env_without_an_episode_can_be_copied(toy):
    with DeployEnv(toy) as env:
        env.reset(seed=0)
        for duplicate in (pickle.dumps, copy.deepcopy, copy.copy):
            with pytest.raises(UsageError, match=r"fork\(\)"):
                duplicate(env)
    assert pickle.loads(pickle.dumps(env)).task == load(toy)


def run(script, *arguments):
    return subprocess.check_output([sys.executable, "-uc", script, *map(str, arguments)], text=True).splitlines()


FORKED = """
import os, sys, envdeploy
with envdeploy.DeployEnv(sys.argv[1]) as env:
    env.reset(seed=0)
    if not os.fork():
        try:
            env.step(env.task.solution)
        except envdeploy.UsageError as error:
            print("os.fork()" in str(error))
        env.reset(seed=0)
        print(env.step(env.task.solution)[1])
        env.close()
        os._exit(0)
    os.wait()
    print(env.step("true")[1], env.step(env.task.solution)[1])
"""


def test_a_forked_child_gets_an_episode_of_its_own_and_never_its_parents(toy):
    assert run(FORKED, toy) == ["True", "1.0", "0.0 1.0"]


DESCRIPTORS = """
import resource, sys, envdeploy
resource.setrlimit(resource.RLIMIT_NOFILE, (int(sys.argv[2]), int(sys.argv[3])))
env, forks = envdeploy.DeployEnv(sys.argv[1], backend="native", reward="final"), []
env.reset(seed=0)
try:
    forks += (env.fork() for _ in range(256))
    print(sum(fork.step("true")[0]["exit_code"] == 0 for fork in forks))
except envdeploy.EnvDeployError as error:
    print(error)
"""


@pytest.mark.slow
def test_256_forks_work_under_the_usual_soft_limit_and_a_low_hard_one_is_named(toy):
    require_backend("native")
    assert run(DESCRIPTORS, toy, 1024, 4096) == ["256"]
    assert "ulimit -Hn" in run(DESCRIPTORS, toy, 64, 64)[0]

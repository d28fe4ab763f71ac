"""What RayVectorEnv adds to a vector env: send and recv, tasks at reset, groups, snapshots, resources and faults."""

import gc
import os
import signal

import gymnasium as gym
import numpy as np
import psutil
import pytest

import envdeploy
from envdeploy import Fault, SetupError, UsageError
from envdeploy.distributed.workers.pool import worker_size
from envdeploy.errors import Unsupported
from tests.distributed.watching import alive, held, inside, limited, long_sleep, pids, running, seeds
from tests.toy_task import CONFIGURE, DOWNLOAD
from tests.waiting import eventually


def test_recv_gives_the_ready_envs_while_another_still_waits(toy, make_vec):
    envs, sleep = make_vec(toy, 3), long_sleep()
    envs.reset(seed=0)
    assert len(set(pids(envs))) == 1
    with pytest.raises(UsageError, match="nothing to wait for"):
        envs.recv()

    envs.send([CONFIGURE, sleep, "submit"])
    ids, observations, rewards, terminated, truncated, infos = envs.recv(min_ready=2)
    assert (list(ids), list(rewards), list(terminated), list(truncated)) == ([0, 2], [0.25, 0], [0, 1], [0, 0])
    assert (list(observations["steps_left"]), list(infos["false_claim"])) == ([49, 49], [False, True])
    ids, observations, rewards, *_ = envs.recv(timeout=0.05)
    assert (ids.shape, observations["stdout"], rewards.shape) == ((0,), (), (0,))
    with pytest.raises(UsageError, match="Env 1 has a step whose result was not taken"):
        envs.send(["true", "true"], [0, 1])

    envs.send(["ignored by the autoreset", "echo zero"], env_ids=[2, 0])
    ids, observations, *_ = envs.recv(min_ready=2)
    assert (list(ids), observations["stdout"], list(observations["steps_left"])) == ([0, 2], ("zero\n", ""), [48, 50])
    observations, infos = envs.reset(options={"reset_mask": np.array([True, False, False])})
    assert (list(observations["steps_left"]), list(infos["_score"])) == ([50, 50, 50], [True, False, False])

    assert eventually(lambda: running(sleep))
    running(sleep)[0].terminate()
    ids, observations, *_ = envs.recv(min_ready=3)
    assert (list(ids), list(observations["exit_code"])) == ([1], [143])


def test_tasks_are_chosen_at_reset_and_last(toy, make_task):
    other = make_task(limited())
    with gym.make_vec("envdeploy/Deploy-v0", num_envs=2, autoreset_mode="SameStep") as envs:
        with pytest.raises(UsageError, match="Env 0 has no task"):
            envs.reset()
        assert list(envs.reset(options={"task": toy})[1]["task"]) == ["toy", "toy"]
        assert list(envs.reset(options={"task": [None, other]})[1]["task"]) == ["toy", other.name]
        envs.send(["submit"], [1])
        ids, *_, infos = envs.recv()
        assert (list(ids), list(infos["task"]), list(infos["final_info"]["false_claim"])) == ([1], [other.name], [True])
        assert infos["final_obs"][0]["steps_left"] == 49

        with pytest.raises(UsageError, match="Unknown option of reset: 'tsak'"):
            envs.reset(options={"tsak": toy})
        assert list(envs.reset()[1]["task"]) == ["toy", other.name]
        with pytest.raises(FileNotFoundError):
            envs.call("read_file", "missing")
        with pytest.raises(UsageError, match="picklable"):
            inside(envs, lambda: (yield))


def test_groups_share_task_and_seed_through_every_kind_of_reset(toy, make_task, make_vec):
    tasks = [toy, make_task(limited()), make_task(limited())]
    envs = make_vec(tasks, 4, group_size=2)
    assert list(envs.reset(seed=0)[1]["task"]) == ["toy", "toy", "task0", "task0"]
    assert seeds(envs) == [0, 0, 1, 1]
    envs.step(["submit", "true", "true", "true"])
    envs.step(["true", "submit", "submit", "true"])
    assert list(envs.step(["true"] * 4)[4]["task"]) == ["task1", "task1", "toy", "task0"]
    first, second, *_ = seeds(envs)
    assert first == second != 0

    names = envs.reset()[1]["task"]
    a, b, c, d = seeds(envs)
    assert a == b != c == d
    assert list(names) == ["task0", "task0", "task1", "task1"]


def test_a_group_branches_from_one_snapshot_across_workers(toy, make_vec, make_env):
    envs = make_vec(toy, 4, group_size=2, envs_per_worker=3)
    envs.reset(seed=5)
    envs.step([f"{CONFIGURE}; export MINE=zero; cd /tmp", "true", "true", "true"])
    snapshot = envs.snapshot(0)
    assert isinstance(snapshot, envdeploy.Snapshot)
    _, infos = envs.reset(options={"snapshot": snapshot})
    assert (list(infos["score"]), seeds(envs), len(set(pids(envs)))) == ([0.25] * 4, [5] * 4, 2)
    observations, rewards, *_ = envs.step([f"cd /workspace; {DOWNLOAD}", "echo $MINE $PWD", "true", "rm /workspace/m*"])
    assert (list(rewards), observations["stdout"][1]) == ([0.25, 0, 0, -0.25], "zero /tmp\n")

    plain = make_env(toy)
    assert plain.reset(options={"snapshot": envs.call("snapshot")[0]})[1]["score"] == 0.5
    _, infos = envs.reset(options={"snapshot": [snapshot, plain.unwrapped.snapshot()]})
    assert list(infos["score"]) == [0.25, 0.25, 0.5, 0.5]

    def kept():
        from envdeploy.distributed.vector import worker_envs

        return len(worker_envs._snapshots)

    del snapshot, plain
    gc.collect()
    envs.step(["true"] * 4)
    assert eventually(lambda: inside(envs, kept) == (0, 0, 0, 0))


@pytest.mark.parametrize("mode", ["NextStep", pytest.param("SameStep", marks=pytest.mark.slow)])
def test_a_dead_worker_faults_only_its_own_episodes_and_is_replaced(mode, toy, make_vec, make_env):
    envs, sleep = make_vec(toy, 3, envs_per_worker=2, autoreset_mode=mode), long_sleep()
    envs.reset(seed=0)
    *_, before = envs.step([CONFIGURE] * 3)
    victim, same, other = pids(envs)
    assert victim == same != other

    envs.send([sleep], [0])
    assert eventually(lambda: running(sleep))
    os.kill(victim, signal.SIGKILL)
    envs.send(["sleep 5", DOWNLOAD], [1, 2])
    _, observations, rewards, terminated, truncated, infos = envs.recv(min_ready=3)
    assert (list(rewards), list(terminated), list(truncated)) == ([0, 0, 0.25], [0, 0, 0], [1, 1, 0])
    assert observations in envs.observation_space
    last = infos.get("final_info", infos)
    assert ["died" in (fault or "") for fault in last["fault"]] == [True, True, False]
    assert list(last["score"][:2]) == [0.25, 0.25]
    assert {key: value.dtype for key, value in last.items()} == {key: value.dtype for key, value in before.items()}
    assert eventually(lambda: not running(sleep))

    envs.step(["true"] * 3)
    assert list(envs.step([CONFIGURE] * 3)[1]) == [0.25, 0.25, 0]
    now = envs.call("probe")
    assert (victim in now, now[2], len(set(now))) == (False, other, 2)
    undisturbed = make_env(toy)
    undisturbed.reset(seed=0)
    undisturbed.reset()
    assert seeds(envs)[0] == undisturbed.unwrapped.provenance()["seed"]


def test_a_worker_that_dies_between_episodes_faults_nothing(toy, make_vec):
    envs = make_vec(toy, 1)
    envs.reset()
    (victim,) = pids(envs)
    envs.step(["submit"])
    os.kill(victim, signal.SIGKILL)
    observations, _, _, truncated, infos = envs.step(["true"])
    assert (observations["steps_left"][0], truncated[0], infos["fault"][0]) == (50, False, "")

    os.kill(pids(envs)[0], signal.SIGKILL)
    with pytest.raises(Fault, match="Env 0 is gone"):
        envs.call("verify")
    assert "died" in envs.step(["true"])[4]["fault"][0]


def test_close_ends_workers_and_sandboxes_even_in_mid_step(make_task, make_vec, backend):
    envs, busy, job = make_vec(make_task(limited(cpus=0.25)), 2, backend=backend), long_sleep(), long_sleep()
    envs.reset()
    worker = psutil.Process(pids(envs)[0])
    envs.send([busy, f"{job} &"])
    envs.recv()
    assert eventually(lambda: running(busy) and running(job))
    envs.close()
    assert eventually(lambda: not (running(busy) or running(job) or alive(worker) or held()))
    with pytest.raises(gym.error.ClosedEnvironmentError):
        envs.step(["true", "true"])


def test_named_limits_become_requests_and_follow_the_task(make_task, make_vec):
    import ray

    free, small = make_task(limited()), make_task(limited(cpus=0.5, memory_mb=256))
    envs = make_vec([free, small])
    envs.reset()
    assert held() == [{"CPU": 0.5, "memory": 256 * 2**20}]

    whole = make_task(limited(cpus=ray.cluster_resources()["CPU"]))
    envs.reset(options={"task": [whole, free]})
    envs.reset(options={"task": [free, whole]})
    assert held() == [{"CPU": ray.cluster_resources()["CPU"]}]
    with pytest.raises(Unsupported, match="cannot hold at once"):
        envs.reset(options={"task": whole})
    with pytest.raises(Unsupported, match=r"asks for gpus = 99, and no Ray node has that much\. Nodes: 1 with cpus"):
        envs.reset(options={"task": [make_task(limited(gpus=99)), free]})
    assert list(envs.step(["touch done"] * 2)[1]) == [1, 1]
    with pytest.raises(SetupError, match=r"no node has that much free.* no room within 0\.2 s"):
        make_vec(small, wait_seconds=0.2).reset()
    assert len(held()) == 1


def test_on_one_machine_many_envs_share_two_workers_a_core():
    import ray

    envdeploy.distributed.connect()
    cores = int(ray.cluster_resources()["CPU"])
    assert [worker_size(each * cores) for each in (1, 32, 80, 128, 1000)] == [16, 16, 40, 64, 64]


@pytest.mark.slow
def test_a_vector_env_dropped_unclosed_frees_its_resources(make_task, make_vec):
    import ray

    envdeploy.distributed.connect()
    whole = make_task(limited(cpus=ray.cluster_resources()["CPU"]))
    envdeploy.make_vec(whole).reset()
    gc.collect()
    make_vec(whole, wait_seconds=20).reset()
    assert len(held()) == 1


@pytest.mark.slow
def test_workers_that_keep_dying_at_reset_are_an_error(toy, make_vec):
    class Crashes(gym.Wrapper):
        def reset(self, **_):
            os._exit(1)

    with pytest.raises(SetupError, match="3 Ray workers in a row were lost"):
        make_vec(toy, wrappers=[Crashes]).reset()


def test_ray_does_not_restart_itself_after_the_user_shuts_it_down(toy, make_vec, monkeypatch):
    import ray

    envs = make_vec(toy, 2)
    envs.reset()
    envs.send(["true"], [1])
    ray.shutdown()
    monkeypatch.setattr(ray, "init", lambda: pytest.fail("Ray would have started with its defaults."))
    for use in (lambda: envs.send(["true"], [0]), envs.recv, envs.reset, envs.render):
        with pytest.raises(UsageError, match="Ray was shut down"):
            use()
    envs.close()

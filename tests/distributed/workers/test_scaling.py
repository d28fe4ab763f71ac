"""A cluster that grows: a head that offers nothing, and real nodes that join while episodes wait."""

import contextlib
import os
import re
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import ray

import envdeploy
from envdeploy import DeployEnv, SetupError, UsageError
from envdeploy.distributed import Job, connect, run_jobs
from envdeploy.distributed.cluster.local import start_node, token_variables
from envdeploy.errors import Unsupported
from envdeploy.tasks import load
from tests.distributed.watching import alive, demand, held, inside, limited, long_sleep
from tests.toy_task import CONFIGURE
from tests.waiting import eventually, wait_until

SHARE = {"CPU": 0.25}


@pytest.fixture(scope="module")
def head():
    ray.shutdown()
    quick_to_miss_a_node = {"RAY_health_check_period_ms": "300", "RAY_health_check_initial_delay_ms": "0"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in token_variables().items():
            patch.setenv(name, value)
        with start_node(cpus=0, gpus=0, variables=quick_to_miss_a_node) as node:
            connect(node.address)
            yield node
            ray.shutdown()


@pytest.fixture
def bare(head):
    """The head, once it has noticed that the nodes of earlier tests are gone."""
    wait_until(lambda: sum(node["Alive"] for node in ray.nodes()) == 1, 120)
    return head


@pytest.fixture
def add_node(bare):
    with contextlib.ExitStack() as stack:
        yield lambda cpus=1: stack.enter_context(start_node(join=bare.address, cpus=cpus, gpus=0))


@pytest.fixture
def meanwhile(bare, monkeypatch):
    """Starts a call that will wait. If the test fails, the call gives up too."""
    monkeypatch.setenv("ENVDEPLOY_NODE_WAIT_SECONDS", "120")
    with ThreadPoolExecutor() as threads:
        yield threads.submit


def test_a_wait_for_a_node_is_told_and_ends(bare, toy, make_task, make_vec, monkeypatch, caplog):
    monkeypatch.setattr("envdeploy.distributed.workers.pool.QUIET_SECONDS", 0)
    monkeypatch.setenv("ENVDEPLOY_NODE_WAIT_SECONDS", "0.1")
    with pytest.raises(
        Unsupported, match=r"asks for gpus = 8, and no Ray node has that much.* None came within 0\.1 s"
    ):
        next(run_jobs(print, [Job(load(make_task(limited(gpus=8))))] * 3, workers=2))
    with pytest.raises(Unsupported, match=r"ENVDEPLOY_EPISODE_CPUS applies.* no room within 0\.1 s: 3\. "):
        make_vec(toy, 3, wait_seconds=0.1).reset()
    with pytest.raises(Unsupported, match="None came"):  # What would strike every task skips none.
        envdeploy.run([toy, make_task(limited())], "noop", workers=2)
    told = [record.getMessage() for record in caplog.records if record.name == "envdeploy"]
    pattern = r"Episodes that wait for Ray: (\d)\. Task \w+ asks for (\w+ = [\d.]+).* Nodes: 1 with cpus = 0,.*"
    expected = [("2", "gpus = 8"), ("3", "cpus = 0.25"), ("2", "cpus = 0.25")]
    assert [re.fullmatch(pattern, line).groups() for line in told] == expected
    assert held() == []


@pytest.mark.parametrize("variable", ["ENVDEPLOY_EPISODE_CPUS", "ENVDEPLOY_NODE_WAIT_SECONDS"])
@pytest.mark.parametrize("value", ["0", "nan", "inf", "one"])
def test_a_bad_setting_is_named(toy, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match=f"{variable} must be a number of at least 0.0001, not '{value}'"):
        next(run_jobs(print, [Job(load(toy))], workers=1))


def test_waiting_jobs_are_demand_and_each_node_that_joins_plays_some(meanwhile, add_node, toy, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_EPISODE_CPUS", "0.5")
    monkeypatch.setattr("envdeploy.distributed.jobs.IDLE_SECONDS", 0.5)

    def play(job):
        node = ray.get_runtime_context().get_node_id()
        with DeployEnv(job.task) as env:
            env.reset()
            (tmp_path / f"began-{job.payload}").write_text(str(os.getpid()))
            eventually(lambda: (tmp_path / node).exists(), 120)
            return node, env.step(CONFIGURE)[1]

    def began():
        return {file.name: file.read_text() for file in tmp_path.glob("began-*")}

    outcomes = meanwhile(list, run_jobs(play, [Job(load(toy), number) for number in range(6)], workers=5))
    wait_until(lambda: demand() == [{"CPU": 0.5}] * 5)
    first = add_node()
    wait_until(lambda: len(began()) == 2 and demand() == [{"CPU": 0.5}] * 3, 120)

    early, second = began(), add_node()
    (tmp_path / second.id).touch()
    wait_until(lambda: len(began()) == 6 and all(began().values()), 120)
    # Ray may take longer to place a job than a worker stays idle, so the second node may have had several.
    busy = {int(began()[name]) for name in early}
    idle = {int(pid) for pid in began().values()} - busy
    assert idle
    wait_until(
        lambda: {each.pid for each in psutil.process_iter() if each.pid in busy | idle and alive(each)} == busy, 60
    )
    assert not outcomes.done()

    (tmp_path / first.id).touch()
    played = sorted(outcome.value for outcome in outcomes.result())
    assert (played, held()) == (sorted([(first.id, 0.25)] * 2 + [(second.id, 0.25)] * 4), [])


@pytest.mark.slow
def test_a_vector_env_asks_for_all_its_envs_at_once_and_again_when_their_node_dies(meanwhile, add_node, toy, make_vec):
    def nodes():
        return set(inside(envs, lambda: ray.get_runtime_context().get_node_id()))

    envs = make_vec(toy, 4, wait_seconds=120)
    reset = meanwhile(envs.reset)
    wait_until(lambda: demand() == [SHARE] * 4)
    first = add_node()
    reset.result()
    assert (nodes(), demand(), held()) == ({first.id}, [], [SHARE] * 4)
    with pytest.raises(SetupError, match="no node has that much free"):
        make_vec(toy, 1, wait_seconds=0.1).reset()

    first.close()
    assert all(envs.step([long_sleep()] * 4)[4]["fault"])
    autoreset = meanwhile(envs.step, ["true"] * 4)
    wait_until(lambda: demand() == [SHARE] * 4)
    second = add_node()
    autoreset.result()
    assert (list(envs.step([CONFIGURE] * 4)[1]), nodes(), held()) == ([0.25] * 4, {second.id}, [SHARE] * 4)


@pytest.mark.slow
def test_envs_follow_a_snapshot_to_a_full_node(add_node, toy, make_vec, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_EPISODE_CPUS", "1")
    add_node(), add_node()
    envs = make_vec(toy, 2, wait_seconds=20)
    envs.reset()
    assert len(set(inside(envs, os.getpid))) == 2
    envs.step([CONFIGURE, "true"])
    assert list(envs.reset(options={"snapshot": envs.snapshot(0)})[1]["score"]) == [0.25, 0.25]


@pytest.mark.slow
def test_a_run_plays_what_fits_and_then_waits_for_a_larger_node(meanwhile, add_node, make_task, tmp_path):
    small, large = make_task(limited()), make_task(limited(cpus=2))
    add_node()
    summary = meanwhile(envdeploy.run, [large, small], "noop", episodes=2, workers=2, out=tmp_path / "out")
    wait_until(lambda: demand() == [{"CPU": 2}] * 2 and len(list(tmp_path.glob("out/task0.*.json"))) == 2, 120)
    add_node(cpus=2)
    assert (summary.result().episodes, summary.result().skipped) == (4, {})

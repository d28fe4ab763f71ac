"""What needs no cluster: bad arguments, and the order of tasks and seeds."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import envdeploy
from envdeploy import UsageError
from envdeploy.distributed import run_jobs
from envdeploy.distributed.cluster.connection import Node
from envdeploy.distributed.vector.schedule import Schedule
from envdeploy.distributed.workers.resources import check_together
from envdeploy.errors import Unsupported
from envdeploy.tasks import load
from tests.distributed.watching import limited


def test_ray_is_not_imported_before_the_first_reset(toy):
    program = f"import sys, envdeploy; envdeploy.make_vec({str(toy)!r}, 2).close(); print('ray' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "num_envs must be a whole number"),
        ({"num_envs": 2.0}, "num_envs must be a whole number"),
        ({"num_envs": 3, "group_size": 2}, "multiple of group_size"),
        ({"group_size": "2"}, "group_size must be"),
        ({"envs_per_worker": 0}, "envs_per_worker must be"),
        ({"wait_seconds": float("nan")}, "wait_seconds must be"),
        ({"autoreset_mode": "never"}, "'NextStep', 'SameStep', 'Disabled'"),
        ({"gpu_ids": ["0"]}, "Ray assigns"),
        ({"max_stpes": 3}, "Unknown option max_stpes"),
        ({"tasks": []}, "at least one task"),
        ({"tasks": "no-such-task"}, "no-such-task"),
    ],
)
def test_a_bad_option_is_named(toy, options, message):
    with pytest.raises(UsageError, match=message):
        envdeploy.make_vec(**{"tasks": toy, **options})


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda envs: envs.step("ls"), "list of 2 actions, one for each env, not str"),
        (lambda envs: envs.step(["ls"]), "1 actions for 2 envs"),
        (lambda envs: envs.step(["ls", "ls"]), "reset before the first step"),
        (lambda envs: envs.send(["ls", "ls"], [1, 1]), "different numbers from 0 to 1"),
        (lambda envs: envs.send(["ls"], [-1]), "different numbers from 0 to 1"),
        (lambda envs: envs.send(["ls", "ls"], np.array([True, False])), "different numbers from 0 to 1"),
        (lambda envs: envs.snapshot(2), "from 0 to 1"),
        (lambda envs: envs.recv(), "Call send first"),
        (lambda envs: envs.recv(timeout=-1), "timeout must be"),
        (lambda envs: envs.reset(seed=[1, 2, 3]), "seed has 3 values"),
        (lambda envs: envs.reset(seed=-1), "at least 0"),
        (lambda envs: envs.reset(options={"task": ["a"] * 3}), "has 3 values"),
        (lambda envs: envs.reset(options={"snapshot": "latest"}), "not str"),
        (lambda envs: envs.reset(options={"reset_mask": np.array([1, 0])}), "2 booleans"),
        (lambda envs: envs.reset(options={"reset_mask": np.array([True, False])}), "first reset must cover"),
        (lambda envs: envs.call("step", "ls"), "own step"),
        (lambda envs: envs.call("fork"), "Use snapshot"),
        (lambda envs: envs.set_attr("name", [1]), "1 values of name"),
        (lambda envs: next(run_jobs(print, [], workers=0)), "workers must be"),
    ],
)
def test_a_bad_call_is_named(toy, use, message):
    with pytest.raises(UsageError, match=message):
        use(gym.make_vec("envdeploy/Deploy-v0", num_envs=2, task=toy))


def names(starts):
    return "".join(start.task for start in starts.values())


def test_with_enough_envs_each_keeps_its_task():
    schedule = Schedule("ab", 3, 1)
    assert [schedule.first_task(index) for index in range(3)] == ["a", "b", "a"]
    assert schedule.autoreset(2).task is None
    assert [start.seed for start in schedule.reset(range(3), None, None).values()] == [None] * 3


def test_with_more_tasks_than_envs_all_are_played_and_a_seed_repeats():
    schedule = Schedule("abcde", 2, 1)
    assert [names(schedule.reset([0, 1], None, None)) for _ in range(3)] == ["ab", "cd", "ea"]
    assert [names(schedule.reset([0, 1], seed, None)) for seed in (0, 2, 4, 2)] == ["ab", "cd", "ea", "cd"]
    assert schedule.autoreset(0).task == "e"


def test_unseeded_resets_of_groups_follow_from_the_last_seed():
    def later():
        schedule = Schedule("a", 4, 2)
        schedule.reset(range(4), 9, None)
        return [start.seed for _ in range(2) for start in schedule.reset(range(4), None, None).values()]

    assert later() == later()
    assert later()[::2] == later()[1::2]
    assert len(set(later())) == 4


def test_requests_must_fit_the_node_alone_and_together(make_task):
    node = Node("a", "a", {"CPU": 3})
    check_together([load(make_task(limited(cpus=0.1)))] * 30, node)
    with pytest.raises(Unsupported, match="no Ray node has that much"):
        check_together([load(make_task(limited(cpus=4)))], node)
    with pytest.raises(Unsupported, match="2 envs ask for cpus = 4 together"):
        check_together([load(make_task(limited(cpus=2)))] * 2, node)

"""What differs between the engines that speak Docker's API. `make engines` runs this against each."""

import contextlib
import gc
import re

import docker
import pytest

from envdeploy.errors import Fault
from envdeploy.sandbox.backends import get_backend
from envdeploy.sandbox.docker import layers, leftovers
from tests.conftest import require_backend
from tests.importers.made_up import small_image, small_root
from tests.waiting import wait_until

pytestmark = pytest.mark.slow

TOML = """\
format = 1
network = "none"
image = "{image}"
{more}
[[milestones]]
name = "made"
stage = "setup"
run = "bash /verifier/look.sh"
"""
FILES = {"prepare.sh": "echo ready >/prepared", "verifier/look.sh": "test -e made -a -e /prepared"}


@pytest.fixture
def start(make_env, make_task, tmp_path):
    def start(more="", files=None, image=None):
        task = make_task(TOML.format(image=image or small_image(tmp_path), more=more), FILES | (files or {}))
        env = make_env(task, backend=require_backend("docker")).unwrapped
        env.reset(seed=0)
        return env

    return start


def run(env, command):
    observation, reward, _, _, info = env.step(command)
    assert (observation["exit_code"], info["fault"]) == (0, ""), observation["stderr"]
    return observation["stdout"].strip(), reward


@pytest.mark.parametrize("user", ["root", "ann"])
def test_a_step_a_check_a_snapshot_and_a_fork(start, user):
    env = start(f'user = "{user}"')
    assert run(env, "id -un") == (user, 0)
    before = env.snapshot()
    assert run(env, ": >made") == ("", 1)
    with contextlib.closing(env.fork()) as twin:
        assert run(twin, "rm made") == ("", -1)
        assert run(env, "ls") == ("made", 0)
    env.reset(options={"snapshot": before})
    assert run(env, "ls") == ("", 0)


def test_a_planted_verifier_is_replaced(start):
    env = start()
    assert run(env, "mkdir /verifier; echo true >/verifier/look.sh; chmod 000 /verifier")[1] == 0
    assert run(env, "rm -r /verifier; ln -s /tmp /verifier; : >made")[1] == 1


def test_a_restart_keeps_the_files_and_only_a_kill_from_outside_is_a_fault(start):
    env = start()
    run(env, ": >made")
    session = env._episode.session
    session._give_up()
    assert run(env, "ls") == ("made", 0)
    session.sandbox.check_runtime()
    with contextlib.closing(docker.from_env()) as client:
        client.api.kill(session.sandbox._container)
    assert "killed" in env.step("ls")[4]["fault"]


def test_the_disk_that_is_used_is_counted(start):
    env = start()
    run(env, "head -c 5000000 /dev/zero >made")
    assert 5e6 <= sum(env._episode.session.sandbox.disk_used()) < 6e6
    with contextlib.closing(env.fork()) as twin:
        assert 5e6 <= sum(twin._episode.session.sandbox.disk_used()) < 6e6


def test_a_check_and_a_fork_copy_only_what_has_changed(start):
    env = start()
    run(env, "head -c 40000000 /dev/zero >/installed; mkdir -p old/folder; : >old/folder/file")
    assert run(env, ": >made; rm -r old/folder; ln made old/link") == ("", 1)
    assert layers.top_size(get_backend("docker").engine, env._episode.session.snapshot()) < 1e6
    with contextlib.closing(env.fork()) as twin:
        assert run(twin, "ls old; stat -c %h made")[0].split() == ["link", "2"]
        assert 40e6 <= sum(twin._episode.session.sandbox.disk_used()) < 41e6
        assert run(twin, "rm made") == ("", -1)


@pytest.mark.parametrize(("installed", "beside"), [(0, "a"), (40_000_000, "a"), (0, ".wh.a"), (40_000_000, ".wh.a")])
def test_sparse_files_far_past_the_disk_limit_are_not_copied(start, installed, beside):
    env = start("[limits]\ndisk_mb = 1000")
    assert run(env, f"head -c {installed} /dev/zero >/installed; : >made")[1] == 1
    grow = "for i in {1..6}; do truncate -s 900M /hole$i; echo end >>/hole$i; done"
    _, reward, _, _, info = env.step(f": >/{beside}; {grow}")
    assert (reward, info["fault"]) == (-1, "")
    with pytest.raises(Fault, match=r"would copy 54\d\d MB.* limit is 1000 MB"):
        env.snapshot()
    assert run(env, f"rm /hole* /{beside}")[1] == 1


def test_an_image_with_a_volume_is_checked_whole(start, tmp_path):
    env = start(image=small_image(tmp_path, Volumes={"/workspace": {}}))
    assert run(env, ": >made")[1] == 1


def test_a_dockerfile_is_built(make_env, make_task):
    files = FILES | {"image/Dockerfile": "FROM scratch\nADD root.tar /\nENV A=b", "image/root.tar": small_root()}
    task = make_task(TOML.replace('image = "{image}"\n{more}', 'build = "image"'), files)
    env = make_env(task, backend=require_backend("docker"))
    env.reset()
    assert run(env, "echo $A; : >made") == ("b", 1)


def test_nothing_is_left(start):
    def ours():
        with contextlib.closing(docker.from_env()) as client:
            listing = str(client.api.containers(all=True)) + str(leftovers.tags(client.api, leftovers.LIVE))
        return set(re.findall(rf"{get_backend('docker').engine.name}-\w+", listing))

    env = start()
    env.close()
    earlier = ours()
    env.reset()
    run(env, "head -c 40000000 /dev/zero >/installed")
    run(env, ": >made")
    snapshot = env.snapshot()
    assert len(ours() - earlier) >= 2
    env.close()
    del snapshot
    gc.collect()
    wait_until(lambda: not ours() - earlier)


@pytest.mark.parametrize("network", ["packages", "open"])
def test_pip_installs(make_env, toy, network):
    env = make_env(toy, backend=require_backend("docker"), network=network, reward="final")
    env.reset()
    assert run(env, "pip install -q six==1.16.0 && python -c 'import six; print(six.__version__)'")[0] == "1.16.0"

"""Real clients in real sandboxes."""

import os
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from envdeploy import packages
from envdeploy.errors import Unsupported
from envdeploy.tasks import bundled_ids
from tests.conftest import require_backend
from tests.packages.mocks import stalled, wheel
from tests.waiting import wait_until


def run(env, command):
    """The output of a command that must succeed."""
    observation, _, _, _, info = env.step(command)
    assert (observation["exit_code"], info["fault"]) == (0, ""), observation["stdout"] + observation["stderr"]
    return observation["stdout"]


@pytest.mark.parametrize("count", [2, pytest.param(8, marks=pytest.mark.slow)])
def test_episodes_that_install_at_once_cause_one_download(mocked, registry, start, backend, count):
    name, content = wheel("demo", "1.0", random.Random(0).randbytes(2_000_000))
    registry.publish(name, content, "2020-01-01")
    registry.publish(*wheel("demo", "2.0"), "2021-01-01")
    gate = threading.Event()
    registry.routes[f"/files/{name}"] = stalled(content, gate)
    envs = [start(backend, "as_of = 2020-06-01") for _ in range(count)]
    # The file is held halfway until every pip has begun to read it.
    for env in envs:
        run(env, "env -i PYTHONUNBUFFERED=1 /usr/bin/pip install demo >/tmp/log 2>&1 &")
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(run, envs, ["until grep -q Downloading /tmp/log; do sleep 0.2; done"] * count))
        gate.set()
        versions = list(pool.map(run, envs, ["wait; python -c 'import demo; print(demo.VERSION)'"] * count))

    assert [version.split()[-1] for version in versions] == ["1.0"] * count
    assert registry.count(f"/files/{name}") == registry.count("/simple/demo/") == 1


def test_refusals_misses_and_faults_as_the_agent_meets_them(mocked, registry, other, start, backend, monkeypatch):
    other.routes["/data"] = b"allowed"
    env = start(backend, f'allow_hosts = ["{other.authority}"]')
    assert run(env, f"curl -sS {other.url}/data; curl -sS --proxytunnel {other.url}/data") == "allowedallowed"
    observation, *_, info = env.step(f"git ls-remote https://127.0.0.3:{other.server_port}/x")
    assert observation["exit_code"] != 0 and not info["fault"]
    assert f"127.0.0.3:{other.server_port} cannot be reached from this sandbox" in observation["stderr"]

    page = "curl -sSf ${PIP_INDEX_URL}"
    killed = packages.traffic().pid
    run(env, "true")
    os.kill(killed, signal.SIGKILL)
    wait_until(lambda: (now := packages.traffic()) and now.pid != killed)
    assert "pip-1.0.tar.gz" in run(env, f"{page}pip/")

    registry.everything = 503
    _, _, _, truncated, info = env.step(f"{page}demo/")
    assert truncated and "also on a request known to be good" in info["fault"]

    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    env = start(backend)
    observation, *_, info = env.step(f"{page}pip/ && {page}demo/")
    assert "pip-1.0.tar.gz" in observation["stdout"] and not info["fault"]
    assert "the Python project demo is not in the package cache" in observation["stderr"]
    assert env.unwrapped.last_step.cache_misses == ("the Python project demo",)


CLIENTS = {
    "apt": ("apt-get -qq update && apt-get -qq install -y hello >/dev/null && hello", "Hello, world!"),
    "uv": (
        "pip install -q uv && uv venv -q /v && env -i $(which uv) pip install -p /v six 2>&1 && uv pip freeze -p /v",
        "six==1.16.0",
    ),
    "build": ("pip install --no-binary :all: --use-pep517 --only-binary setuptools,wheel,packaging six", "six-1.16.0"),
    "conda": ("env -i $(which micromamba) create -qy -p /c zlib && ls /c/lib", "libz.so"),
    "hub": (
        'pip install -q huggingface_hub && python -c "import huggingface_hub as hub; print(open(hub.snapshot_download('
        "'distilbert/distilgpt2', allow_patterns='config.json') + '/config.json').read())\"",
        "GPT2LMHeadModel",
    ),
}
SETUP_REQUIRES = (
    "cd $(mktemp -d) && echo \"import setuptools; setuptools.setup(name='x', setup_requires=['six'])\" >setup.py && "
    "env -i HOME=/root /old/bin/python setup.py -q --version && ls .eggs"
)


def works_and_again_offline(start, backend, monkeypatch, steps):
    for offline in ("0", "1"):
        monkeypatch.setenv("ENVDEPLOY_OFFLINE", offline)
        env = start(backend, "as_of = 2024-11-01")
        for command, expected in steps:
            assert expected in run(env, command)
            assert not env.unwrapped.last_step.cache_misses
        env.close()


@pytest.mark.slow
@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_works_unaided_and_again_offline(start, backend, client, monkeypatch):
    works_and_again_offline(start, backend, monkeypatch, [CLIENTS[client]])


def test_apt_conda_and_uv_reach_their_registries(start):
    env = start(require_backend("native"), "as_of = 2024-11-01")
    for client in ("apt", "conda", "uv"):
        command, expected = CLIENTS[client]
        assert expected in run(env, command)


@pytest.mark.slow
@pytest.mark.parametrize(("python", "pip"), [("2.7", "9.0.3"), ("3.6", "18.1")])
def test_old_pythons_clients(start, python, pip, monkeypatch):
    steps = [
        (f"micromamba create -qy -p /old python={python} pip", ""),
        (f"env -i /old/bin/pip install pip=={pip} setuptools==39.2.0", f"pip-{pip}"),
        (SETUP_REQUIRES, "six-1.16.0"),
        ("env -i /old/bin/python -m pip install six", "six-1.16.0"),
    ]
    works_and_again_offline(start, require_backend("native"), monkeypatch, steps)


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("task", sorted(bundled_ids()))
def test_after_one_oracle_run_a_second_scores_one_offline(task, backend, make_env, monkeypatch):
    for offline in ("0", "1"):
        monkeypatch.setenv("ENVDEPLOY_OFFLINE", offline)
        env = make_env(task, backend=backend, reward="final")
        assert env.unwrapped.task.as_of or env.unwrapped.task.network == "none"
        try:
            env.reset(seed=0)
        except Unsupported as reason:
            pytest.skip(str(reason))
        for action in env.unwrapped.reference():
            *_, info = env.step(action)
            assert not info["fault"] and not env.unwrapped.last_step.cache_misses
        assert info["score"] == 1, env.unwrapped.verdict
        env.close()

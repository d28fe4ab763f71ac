import contextlib
import json
import os
import signal

import pytest

from envdeploy import packages
from envdeploy.packages import host
from tests.packages.mocks import Registry, empty_cache_at

MILESTONE = '[[milestones]]\nname = "done"\nstage = "setup"\nrun = "test -e /done"\n'


def aim_at(registry, folder, patch):
    """Make `registry` the only one that this process's settings know."""
    for name in list(os.environ):
        if host._SETTING.fullmatch(name.encode()):
            patch.delenv(name)
    (folder / "condarc").write_text(f"channel_alias: {registry.url}/conda\nchannels: [conda-forge]\n")
    (folder / "empty").touch()
    patch.setenv("PIP_CONFIG_FILE", os.devnull)
    patch.setenv("UV_CONFIG_FILE", str(folder / "empty"))
    patch.setenv("PIP_INDEX_URL", f"{registry.url}/simple/")
    patch.setenv("MAMBARC", str(folder / "condarc"))
    patch.setenv("npm_config_registry", f"{registry.url}/npm")
    patch.setenv("ENVDEPLOY_CRAN", f"{registry.url}/cran")
    patch.setenv("HF_ENDPOINT", f"{registry.url}/hub")


@pytest.fixture
def registry():
    with Registry() as registry:
        registry.publish("pip-1.0.tar.gz", b"known to be good")
        yield registry


@pytest.fixture
def other():
    """A second server, at another loopback address."""
    with Registry("127.0.0.2") as other:
        yield other


@pytest.fixture
def home(tmp_path, monkeypatch, registry):
    """An empty cache, whose registries are all `registry`."""
    aim_at(registry, tmp_path, monkeypatch)
    monkeypatch.setenv("ENVDEPLOY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ENVDEPLOY_SCRATCH", str(tmp_path / "scratch"))
    return tmp_path / "home"


@pytest.fixture
def make_lease(home, tmp_path):
    """Makes leases under the settings of the moment. Their caches are ended afterwards, and must have met no bug."""
    leases = []

    def make(*arguments, **keywords):
        leases.append(packages.Lease(*arguments, **keywords))
        return leases[-1]

    yield make
    for lease in leases:
        lease.close()
    for cache in {lease._link.cache for lease in leases}:
        with contextlib.suppress(OSError, ValueError), cache.dial({"role": "traffic"}) as connection:
            os.kill(json.loads(connection.recv(999))["pid"], signal.SIGKILL)
        log = cache.log.read_text()
        assert "Traceback" not in log or "JSONDecodeError" in log, log  # One test sends broken JSON.


@pytest.fixture
def lease(make_lease):
    return make_lease()


@pytest.fixture
def start(make_task, make_env):
    def start(backend, settings=""):
        env = make_env(make_task(f"format = 1\n{settings}\n{MILESTONE}"), backend=backend, reward="final")
        env.reset(seed=0)
        return env

    return start


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    return empty_cache_at(tmp_path_factory.mktemp("packages") / "home")


@pytest.fixture
def mocked(registry, own_home, start, backend, monkeypatch, tmp_path):
    """An empty cache in front of the mock registry."""
    start(backend).close()  # Building the image needs the real ones.
    aim_at(registry, tmp_path, monkeypatch)
    monkeypatch.setenv("ENVDEPLOY_HOME", str(own_home))
    packages.clean(caches=True)

import functools
import itertools
import os
import signal

import gymnasium as gym
import pytest

from envdeploy.authoring import record
from envdeploy.errors import SetupError
from envdeploy.sandbox.backends import NAMES, get_backend
from tests import toy_task, vocabulary

pytest.register_assert_rewrite("tests.episode.terminal")


def pytest_configure():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Under `&` it is ignored, which children inherit.
    os.environ["TIKTOKEN_CACHE_DIR"] = str(vocabulary.fill())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        on_docker = getattr(item, "callspec", None) and item.callspec.params.get("backend") == "docker"
        if on_docker and item.get_closest_marker("slow_on_docker"):
            item.add_marker(pytest.mark.slow)


@functools.cache
def _why_not(name):
    try:
        get_backend(name)
    except SetupError as error:
        return f"The {name} backend is skipped. {error}"
    return ""


def require_backend(name):
    """Skip the test if this backend does not work here; in CI, fail it."""
    if reason := _why_not(name):
        (pytest.fail if os.environ.get("ENVDEPLOY_TEST_ALL_BACKENDS") else pytest.skip)(reason)
    return name


@pytest.fixture(scope="session", params=NAMES)
def backend(request):
    return require_backend(request.param)


@pytest.fixture
def make_task(tmp_path):
    numbers = itertools.count()
    return lambda toml, files=None: toy_task.write_task(tmp_path / f"task{next(numbers)}", toml, files)


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return toy_task.write_toy(tmp_path_factory.mktemp("tasks") / "toy")


@pytest.fixture(scope="session")
def compared(tmp_path_factory):
    """The toy whose milestones compare, already recorded. Copy it before changing it."""
    folder = toy_task.write_compared(tmp_path_factory.mktemp("tasks") / "compared")
    record(folder, seeds=3)
    return folder


@pytest.fixture
def make_env():
    made = []

    def make(task, **options):
        made.append(gym.make("envdeploy/Deploy-v0", task=task, **options))
        return made[-1]

    yield make
    for env in made:
        env.close()

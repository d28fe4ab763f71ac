import contextlib
import types

import pytest

from envdeploy import retries
from tests.models import services

NOW = 1_800_000_000


@pytest.fixture
def endpoint(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    with contextlib.closing(services.Endpoint()) as service:
        yield service


@pytest.fixture
def github(monkeypatch, tmp_path):
    """Only the cache of issues moves, so that sandboxes still find their image."""
    with contextlib.closing(services.GitHub()) as service:
        monkeypatch.setenv("GITHUB_API_URL", service.url)
        monkeypatch.setattr("envdeploy.models.github.folders", types.SimpleNamespace(home=lambda: tmp_path / "home"))
        for name in ("GITHUB_TOKEN", "ENVDEPLOY_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        yield service


@pytest.fixture
def searxng():
    with contextlib.closing(services.SearXNG()) as service:
        yield service


@pytest.fixture
def waits(monkeypatch):
    """The seconds that were asked for between tries, without their passing."""
    asked = []
    monkeypatch.setattr(retries, "time", types.SimpleNamespace(sleep=asked.append, time=lambda: NOW))
    return asked

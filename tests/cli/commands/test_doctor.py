import json
import os
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")


def envdeploy(*arguments, **variables):
    command = [sys.executable, "-m", "envdeploy", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, timeout=120)


def test_doctor_names_a_backend_that_works(cli, backend):
    found = cli("doctor", "--json").json
    assert found["ok"] and backend in found["backends"]


def test_without_any_backend_doctor_fails_and_gives_the_remedy(tmp_path):
    ran = envdeploy("doctor", PATH=str(tmp_path), DOCKER_HOST=f"unix://{tmp_path}/absent")
    assert ran.returncode == 1 and "Traceback" not in ran.stderr
    assert "no backend works" in ran.stdout and "install bubblewrap" in ran.stdout


def test_clean_says_what_it_removed(tmp_path):
    caches = [tmp_path / "home" / name for name in ("images", "sources", "workspaces", "shipped")]
    for folder in caches:
        folder.mkdir(parents=True)
    apart = {
        "ENVDEPLOY_HOME": str(tmp_path / "home"),
        "ENVDEPLOY_SCRATCH": str(tmp_path / "scratch"),
        "DOCKER_HOST": f"unix://{tmp_path}/absent",
    }
    assert envdeploy("clean", **apart).stdout == "Nothing to remove.\n" and all(map(os.path.exists, caches))
    removed = json.loads(envdeploy("clean", "--caches", "--json", **apart).stdout)["removed"]
    assert set(removed) >= set(map(str, caches)) and not any(map(os.path.exists, caches))

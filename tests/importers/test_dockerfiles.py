"""A Harbor task's Dockerfile is built at the first reset, by Docker or by buildah."""

import concurrent.futures
import os
import secrets
import shutil
import subprocess
import sys

import pytest

from envdeploy.errors import SetupError
from envdeploy.importers import import_benchmark
from envdeploy.sandbox.images.dockerfiles import build_image
from tests.conftest import require_backend
from tests.importers.benchmarks.test_harbor import FILES, TOML
from tests.importers.made_up import small_root, write


@pytest.fixture
def task(tmp_path, out, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_HOME", str(tmp_path / "home"))
    label = f"envdeploy.test={secrets.token_hex()}"
    lines = [
        "FROM scratch",
        "ADD root.tar /",
        "WORKDIR /app",
        "ENV MADE=yes",
        f"RUN echo {label} >/built",
    ]
    files = {"task.toml": TOML, "environment/Dockerfile": "\n".join([*lines, "USER ann", f"LABEL {label}"])}
    source = write(tmp_path / "hello", FILES | files | {"environment/root.tar": small_root()})
    (folder,) = import_benchmark("harbor", source, out).folders
    assert not (tmp_path / "home/images").exists()
    yield folder
    monkeypatch.undo()
    if shutil.which("docker"):
        subprocess.run(["docker", "image", "prune", "--all", "--force", f"--filter=label={label}"], capture_output=True)


def check_episodes(play, task, backend):
    assert play(task, backend=backend)[0]["success"]
    info, _ = play(task, 'test -s /built -a "$MADE $PWD $(id -un)" = "yes /app ann"', backend=backend)
    assert (info["score"], info["fault"]) == (0, "")


def test_docker_builds_for_either_backend(task, play, backend, capsys):
    require_backend("docker")
    check_episodes(play, task, backend)
    assert capsys.readouterr().err.count("with docker (once)") == 1


@pytest.mark.skipif(not shutil.which("buildah") or os.getuid(), reason="It needs buildah, and root.")
def test_buildah_builds_where_no_engine_answers(task, play, tmp_path, monkeypatch, capsys):
    storage = f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/graph"\nrunroot = "{tmp_path}/run"\n'
    monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(write(tmp_path, {"storage.conf": storage}) / "storage.conf"))
    monkeypatch.setenv("BUILDAH_ISOLATION", "chroot")  # The default would make a bridge on this machine.
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    check_episodes(play, task, "native")
    assert "with buildah (once)" in capsys.readouterr().err


def test_one_build_serves_many_processes_until_the_content_changes(task):
    require_backend("docker")
    code = "import pathlib, sys; from envdeploy.sandbox.images.dockerfiles import build_image as b; "
    command = [sys.executable, "-c", code + "print(b(pathlib.Path(sys.argv[1]), 'native'))", task / "environment"]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: subprocess.run(command, capture_output=True, text=True, check=True), range(2)))
    assert runs[0].stdout == runs[1].stdout and sum("(once)" in run.stderr for run in runs) == 1
    write(task, {"environment/Dockerfile": "FROM scratch\nCOPY absent /"})
    with pytest.raises(SetupError, match=r"(?s)Cannot build .*Dockerfile.*absent"):
        build_image(task / "environment", "native")


def test_without_a_builder_the_remedy_is_named(task, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SetupError, match="needs Docker, or buildah"):
        build_image(task / "environment", "native")

"""Any OCI image with bash serves both backends."""

import contextlib
import hashlib
import json
import os
import shutil
import subprocess
import tarfile
from io import BytesIO

import docker
import pytest

from envdeploy import SetupError
from envdeploy.sandbox.archives import tar_bytes
from tests.conftest import require_backend

TASK = 'format = 1\nnetwork = "none"\nimage = "{}"\n[[milestones]]\nname = "m"\nstage = "setup"\nrun = "test -e made"\n'


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Three layers: this machine's bash and nothing else, some files, and the deletion of most of them."""
    libraries = [word for word in subprocess.check_output(["ldd", "/bin/bash"], text=True).split() if word[0] == "/"]
    buffer = BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", dereference=True) as archive:
        for path in ["/bin/bash", *libraries]:
            archive.add(path)
    files = [(f"data/{name}", b"") for name in ("kept", "deleted", "emptied/old")]
    deletions = [(f"data/{name}", b"") for name in (".wh.deleted", "emptied/.wh..wh..opq", "emptied/new")]
    layers = [buffer.getvalue(), tar_bytes(files), tar_bytes(deletions)]
    sums = [hashlib.sha256(layer).hexdigest() for layer in layers]
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "config": {"Env": ["PATH=/bin", "FROM_IMAGE=yes"], "Entrypoint": ["/missing"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{each}" for each in sums]},
    }
    config = json.dumps(config).encode()
    names = [f"{each}.tar" for each in sums]
    manifest = {"Config": f"{hashlib.sha256(config).hexdigest()}.json", "Layers": names, "RepoTags": None}
    path = tmp_path_factory.mktemp("image") / "saved.tar"
    members = [(manifest["Config"], config), ("manifest.json", json.dumps([manifest]).encode())]
    path.write_bytes(tar_bytes([*members, *zip(names, layers, strict=True)]))
    return path


@pytest.fixture(params=["docker-archive", "oci-archive", "engine"])
def reference(request, saved):
    if request.param == "docker-archive":
        yield f"docker-archive:{saved}"
    elif request.param == "oci-archive":
        if not shutil.which("skopeo"):
            pytest.skip("skopeo is not installed")
        subprocess.run(["skopeo", "copy", "-q", f"docker-archive:{saved}", f"oci-archive:{saved}.oci"], check=True)
        yield f"oci-archive:{saved}.oci"
    else:
        require_backend("docker")
        with contextlib.closing(docker.from_env()) as client:
            client.images.load(saved.read_bytes())[0].tag("envdeploy-test", str(os.getpid()))
            yield (name := f"envdeploy-test:{os.getpid()}")
            client.api.remove_image(name, force=True)


def test_an_image_with_nothing_but_bash_runs_an_episode(make_env, make_task, backend, reference):
    env = make_env(make_task(TASK.format(reference)), backend=backend)
    env.reset()
    observation, reward, *_ = env.step("echo $FROM_IMAGE /data/* /data/emptied/*; : >made")
    assert observation["stdout"] == "yes /data/emptied /data/kept /data/emptied/new\n"
    assert (observation["file_tree"], reward) == ("/workspace/\n  made", 1)


def test_an_image_that_cannot_be_had_is_named(make_env, make_task, backend, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_OFFLINE", "1")
    for name in ("no-such-image:1", "oci-archive:/no/such/file"):
        with pytest.raises(SetupError, match=name):
            make_env(make_task(TASK.format(name)), backend=backend).reset()

"""GPU wiring, shown with a CDI spec that names harmless devices. No real GPU is involved."""

import json

import pytest

from envdeploy.errors import Unsupported
from tests.conftest import require_backend
from tests.toy_task import FILES, TOML

LOOK = "ls /dev | grep gpu | xargs; head -c 2 /dev/gpu? | wc -c; cat /usr/lib/libfake.so.1 /opt/alias"


@pytest.fixture
def two_gpus(tmp_path, monkeypatch):
    (tmp_path / "libfake.so.550").write_text("driver\n")
    (tmp_path / "libfake.so.1").symlink_to("libfake.so.550")
    inside = "/lib/vendor/libfake.so.550"
    spec = {
        "kind": "nvidia.com/gpu",
        "devices": [
            {"name": str(n), "containerEdits": {"deviceNodes": [{"path": f"/dev/gpu{n}", "hostPath": "/dev/zero"}]}}
            for n in range(2)
        ],
        "containerEdits": {
            "mounts": [{"hostPath": str(tmp_path / "libfake.so.550"), "containerPath": inside}],
            "hooks": [{"args": ["nvidia-ctk", "hook", "create-symlinks", "--link", f"{inside}::/opt/alias"]}],
        },
    }
    (tmp_path / "fake.json").write_text(json.dumps(spec))
    monkeypatch.setenv("ENVDEPLOY_CDI_PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def gpu_task(make_task, count=1):
    return make_task(f"{TOML}[limits]\ngpus = {count}\n", FILES | {"verifier/mode.sh": LOOK})


@pytest.mark.parametrize(("ids", "visible", "seen"), [(None, None, "gpu0"), (["1"], "0", "gpu1"), (None, "1", "gpu1")])
def test_the_sandbox_and_its_verifier_see_their_gpu_alone(
    make_env, make_task, two_gpus, monkeypatch, ids, visible, seen
):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    env = make_env(gpu_task(make_task), backend=require_backend("native"), gpu_ids=ids)
    env.reset()
    expected = f"{seen}\n2\ndriver\ndriver\n"
    assert env.step(LOOK)[0]["stdout"] == env.unwrapped.verify().results[0].stdout == expected


def test_a_task_without_gpus_sees_none(make_env, toy, two_gpus):
    env = make_env(toy)
    env.reset()
    assert env.step("ls /dev/gpu* /usr/lib/libfake*")[0]["stdout"] == ""


def test_too_few_gpus_are_refused_up_front(make_env, make_task, two_gpus, backend):
    with pytest.raises(Unsupported, match="needs 3 GPUs, and only 2 may be used"):
        make_env(gpu_task(make_task, 3), backend=backend).reset()


def test_docker_is_asked_for_exactly_those_gpus(two_gpus):
    from envdeploy.sandbox.backends import get_backend
    from envdeploy.sandbox.images.recipes import get_image
    from envdeploy.sandbox.protocol import Resources, Spec

    backend = get_backend(require_backend("docker"))
    sandbox = backend.create(get_image(backend, "cpu").layer, Spec(resources=Resources(gpus=("1",))))
    try:
        with backend.engine.api() as api:
            (request,) = api.inspect_container(sandbox._ensure_container())["HostConfig"]["DeviceRequests"]
        assert (request["DeviceIDs"], request["Capabilities"]) == (["1"], [["gpu"]])
        if "nvidia" not in backend.engine.info["Runtimes"]:
            with pytest.raises(Unsupported, match="NVIDIA Container Toolkit"):
                sandbox.boot()
    finally:
        sandbox.close()


@pytest.mark.parametrize("allowed", [False, True])
def test_kvm_is_passed_only_where_the_user_allows_it(make_env, make_task, backend, monkeypatch, allowed):
    from envdeploy.sandbox.devices import kvm_allowed

    monkeypatch.setenv("ENVDEPLOY_KVM", str(int(allowed)))
    if allowed and not kvm_allowed():
        pytest.skip("this user cannot open /dev/kvm")
    env = make_env(make_task(f"{TOML}[limits]\nqemu = true\n", FILES), backend=backend, reward="final")
    env.reset()
    assert (env.step("test -c /dev/kvm -a -w /dev/kvm")[0]["exit_code"] == 0) == allowed

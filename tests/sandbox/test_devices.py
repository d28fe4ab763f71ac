"""GPU wiring, shown with a made-up driver and a CDI spec that names harmless devices. See also test_gpu.py."""

import json
import os
import shutil
import subprocess

import pytest

from envdeploy.errors import SetupError, Unsupported
from envdeploy.sandbox.devices import choose_gpus, gpu_access
from tests.conftest import require_backend
from tests.toy_task import FILES, TOML

FOLDER = "/lib/vendor"
VERSION = (
    """python3 -S -c 'import ctypes; print(*(ctypes.CDLL(n).version() for n in ("libfake.so.1", "libfake.so")))'"""
)
LOOK = f"ls /dev | grep gpu | xargs; head -c 2 /dev/gpu? | wc -c; {VERSION}"
LISTING = """\
GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-aa11)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-ab22)
  MIG 3g.20gb     Device  0: (UUID: MIG-cc33)
  MIG 3g.20gb     Device  1: (UUID: MIG-dd44)
"""
INDEXES, TYPED = ("0", "1:0", "1:1"), ("gpu0", "mig1:0", "mig1:1")
UUIDS = ("GPU-aa11", "MIG-cc33", "MIG-dd44")


class Machine:
    """A driver, its spec in the form that nvidia-ctk writes, and NVIDIA's programs."""

    def __init__(self, folder):
        self.folder, self.spec, self.mounts = folder, folder / "nvidia.json", []

    def install_driver(self, version):
        for old in self.folder.glob("libfake*"):
            old.unlink()
        library = self.folder / f"libfake.so.{version}"
        compile_ = ["gcc", "-shared", "-nostdlib", "-Wl,-soname,libfake.so.1", "-o", library, "-xc", "-"]
        subprocess.run(compile_, input=f"int version() {{ return {version}; }}", text=True, check=True)
        self.mounts = [{"hostPath": str(library), "containerPath": f"{FOLDER}/{library.name}"}]

    def describe(self, *namings):
        def device(name, *numbers):
            nodes = [{"path": f"/dev/gpu{number}", "hostPath": "/dev/zero"} for number in numbers]
            return {"name": name, "containerEdits": {"deviceNodes": nodes}}

        devices = [device(name, number) for names in namings for number, name in enumerate(names)]
        socket = {"hostPath": str(self.folder / "stopped"), "containerPath": "/run/nvidia-persistenced/socket"}
        hooks = [
            ["create-symlinks", "--link", f"libfake.so.1::{FOLDER}/libfake.so"],
            ["update-ldcache", "--folder", FOLDER],
        ]
        edits = {"mounts": [*self.mounts, socket], "hooks": [{"args": ["nvidia-cdi-hook", *each]} for each in hooks]}
        return json.dumps(
            {"kind": "nvidia.com/gpu", "devices": [*devices, device("all", 0, 1)], "containerEdits": edits}
        )

    def program(self, name, output):
        (self.folder / f"{name}.txt").write_text(output)
        (self.folder / name).write_text('#!/bin/sh\ncat "$0.txt"\n')
        (self.folder / name).chmod(0o755)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVDEPLOY_CDI_PATH", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    made = Machine(tmp_path)
    for name in ("nvidia-smi", "nvidia-ctk"):
        made.program(name, "")
    return made


@pytest.fixture
def two_gpus(machine):
    if not shutil.which("gcc"):
        pytest.skip("the made-up driver needs gcc")
    machine.install_driver(550)
    machine.spec.write_text(machine.describe("01"))
    return machine


def gpu_task(make_task, count=1, **files):
    return make_task(f"{TOML}[limits]\ngpus = {count}\n", FILES | {"verifier/mode.sh": LOOK} | files)


@pytest.mark.parametrize(("ids", "visible", "seen"), [(None, None, "gpu0"), (["1"], "0", "gpu1")])
def test_the_sandbox_and_its_verifier_see_their_gpu_alone(
    make_env, make_task, two_gpus, monkeypatch, ids, visible, seen
):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    env = make_env(gpu_task(make_task), backend=require_backend("native"), gpu_ids=ids)
    env.reset()
    expected = f"{seen}\n2\n550 550\n"
    assert env.step(LOOK)[0]["stdout"] == env.unwrapped.verify().results[0].stdout == expected
    listed = "ldconfig -p | grep -o '/.*libfake.so.1'"  # Triton looks there, and apt runs ldconfig again.
    assert env.step(f"{listed}; ldconfig; {listed}")[0]["stdout"] == f"/usr{FOLDER}/libfake.so.1\n" * 2


def test_a_task_without_gpus_sees_none(make_env, toy, two_gpus):
    env = make_env(toy)
    env.reset()
    assert env.step(f"ls /dev/gpu* {FOLDER} /sys/bus/pci")[0]["stdout"] == ""


def test_a_changed_driver_is_the_machines_error_until_the_spec_is_made_again(make_env, make_task, two_gpus):
    env = make_env(gpu_task(make_task, **{"prepare.sh": "ldconfig"}), backend=require_backend("native"))
    env.reset()
    two_gpus.install_driver(535)
    with pytest.raises(SetupError, match=r"out of date: .*libfake.so.550 does not exist.*--output=.*nvidia.json"):
        env.reset()
    two_gpus.program("nvidia-ctk", two_gpus.describe("01") + "\n---\nkind: nvidia.com/gpu.noncoherent\n")
    env.reset()
    assert env.step(f"{VERSION}; ls {FOLDER} | grep -c 550")[0]["stdout"] == "535 535\n0\n"


@pytest.mark.parametrize("namings", [None, [INDEXES, UUIDS], [INDEXES], [UUIDS], [TYPED], [TYPED, INDEXES]], ids=str)
def test_a_gpu_is_found_by_each_of_its_names(machine, monkeypatch, namings):
    machine.program("nvidia-smi", LISTING)
    if namings:
        machine.spec.write_text(machine.describe(*namings))
    assert len(choose_gpus(3, None, "t")) == 3
    for name, full, number in [
        (0, "0", 0),
        ("gpu0", "0", 0),
        ("GPU-aa", "GPU-aa11", 0),
        ("1:0", "1:0", 1),
        ("MIG-dd44", "MIG-dd44", 2),
    ]:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", str(name))
        assert choose_gpus(1, [name], "t") == choose_gpus(1, None, "t") == (full,)
        assert not namings or gpu_access([full]).nodes == (("/dev/zero", f"/dev/gpu{number}"),)


@pytest.mark.parametrize(
    ("visible", "usable"), [("", 0), ("-1,0", 0), ("0,7,1:0", 1), ("MIG-", 0), ("0,GPU-aa11", 1), ("all", 0)]
)
def test_cuda_visible_devices_is_read_as_cuda_reads_it(machine, monkeypatch, visible, usable):
    machine.spec.write_text(machine.describe(INDEXES, UUIDS))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with pytest.raises(Unsupported, match=f"only {usable} may be used.*0 = GPU-aa11.*CUDA_VISIBLE_DEVICES is"):
        choose_gpus(2, None, "t")


def test_wsl_has_one_device_for_all(machine):
    machine.spec.write_text(machine.describe())
    assert gpu_access(choose_gpus(1, None, "t")).nodes


def test_a_mig_name_in_yaml_is_no_number(machine):
    text = "kind: nvidia.com/gpu\ndevices:\n- {name: 1:0, containerEdits: {deviceNodes: [{path: /dev/zero}]}}"
    (machine.folder / "nvidia.yaml").write_text(text)
    assert choose_gpus(1, None, "t") == ("1:0",)


@pytest.mark.parametrize(
    "rest", ["", "devices: 3", "devices: [{}]", "devices: []\ncontainerEdits: {mounts: [{}]}", "["]
)
def test_a_damaged_spec_is_named(machine, rest):
    machine.spec.write_text(f"kind: nvidia.com/gpu\n{rest}")
    with pytest.raises(SetupError, match=r"Cannot read the CDI spec .*nvidia.json"):
        choose_gpus(1, None, "t")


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

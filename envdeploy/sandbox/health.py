"""What works on this machine, and removing what dead processes left."""

import contextlib
import os
import shutil

from envdeploy import folders
from envdeploy.errors import EnvDeployError, SetupError
from envdeploy.findings import Finding
from envdeploy.sandbox import devices
from envdeploy.sandbox.backends import NAMES, get_backend
from envdeploy.sandbox.images.recipes import find_recipe, get_image, is_built
from envdeploy.sandbox.protocol import Backend, Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState

_LIMITS_REMEDY = {
    "native": "Start your program in a delegated control group: systemd-run --user --scope -p Delegate=yes COMMAND",
    "docker": "Enable the kernel's control groups for the engine; `docker info` lists what it misses.",
}


def diagnose() -> list[Finding]:
    """Try each backend. Builds nothing."""
    findings = []
    recipe = find_recipe("cpu")
    built = recipe is not None and is_built(recipe)
    for name in NAMES:
        try:
            backend = get_backend(name)
            findings.append(Finding(f"{name} backend", True, _try_out(backend) if built else "is available"))
        except EnvDeployError as error:
            detail, _, remedy = str(error).partition(". ")
            findings.append(Finding(f"{name} backend", False, detail, remedy))
            continue
        missing = backend.unenforced()
        detail = f"cannot enforce {', '.join(missing)}" if missing else "memory, processes, CPU and disk are enforced"
        findings.append(Finding(f"{name} limits", not missing, detail, _LIMITS_REMEDY[name] if missing else ""))
        if name == "native":
            findings.append(_open_network())
    findings.append(Finding("image cpu", True, "is built" if built else "will be built by the first episode"))
    gpus = len(devices.find_gpus())
    findings.append(
        Finding("GPUs", True, f"{gpus} found" if gpus else "none found, so tasks that need one are skipped")
    )
    emulated = "guests use software emulation; ENVDEPLOY_KVM=1 passes /dev/kvm if you can open it"
    findings.append(Finding("KVM", True, "is passed to QEMU tasks" if devices.kvm_allowed() else emulated))
    for name, folder in (("ENVDEPLOY_HOME", folders.home()), ("ENVDEPLOY_SCRATCH", folders.scratch())):
        free = shutil.disk_usage(folder).free / 2**30
        remedy = "" if free > 5 else f"Run `envdeploy clean`, or set {name} to a folder on a larger disk."
        findings.append(Finding(name, not remedy, f"{folder}, {free:.0f} GB free", remedy))
    return findings


def clean(caches: bool = False) -> list[str]:
    """Remove dead processes' layers, containers and images, and with `caches` the built images. Says what went."""
    removed = []
    for name in NAMES:
        with contextlib.suppress(SetupError):
            removed += get_backend(name).clean(caches=caches)
    if caches and (images := folders.home() / "images").exists():
        shutil.rmtree(images)
        removed.append(str(images))
    return removed


def _try_out(backend: Backend) -> str:
    with Session(backend.create(get_image(backend, "cpu").layer, Spec()), ShellState("/", {})) as session:
        done = session.run(":", 30)
    if done.exit_code:
        raise SetupError(done.stderr.text().strip())
    return "ran a command in a sandbox"


def _open_network() -> Finding:
    name = 'native network="open"'
    if not shutil.which("slirp4netns"):
        return Finding(name, False, "slirp4netns is missing", "sudo apt-get install slirp4netns")
    if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        return Finding(name, False, "/dev/net/tun cannot be opened", "sudo chmod 666 /dev/net/tun")
    return Finding(name, True, "through slirp4netns")

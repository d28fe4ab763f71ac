"""The devices that a task may ask for: NVIDIA GPUs and KVM."""

import itertools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from envdeploy.errors import SetupError, Unsupported
from envdeploy.sandbox import cdi

KVM = "/dev/kvm"
_LISTED = re.compile(r"^(?:GPU (\d+):|\s+MIG .*Device\s+(\d+):).*\(UUID: (\S+)\)", re.MULTILINE)
_UUIDS = ("GPU-", "MIG-")


@dataclass(frozen=True)
class Gpu:
    """A card, or one MIG instance of it. `names` has its index and its UUID, as far as they are known."""

    names: tuple[str, ...]
    cdi_name: str = ""


def kvm_allowed() -> bool:
    """KVM opens a large part of the kernel to the agent, so the user has to ask for it."""
    return os.environ.get("ENVDEPLOY_KVM") == "1" and os.access(KVM, os.R_OK | os.W_OK)


def choose_gpus(count: int, offered: Sequence[str] | None, task: str) -> tuple[str, ...]:
    """`count` of the GPUs offered; by default, of those in CUDA_VISIBLE_DEVICES, or else of all."""
    if not count:
        return ()
    gpus, limit = find_gpus(), ""
    if offered is not None:
        names, limit = [_full_name(str(name), gpus) for name in offered], f"gpu_ids is {list(offered)}"
    elif (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        # CUDA reads this list up to the first entry that names no GPU.
        names = list(itertools.takewhile(bool, (_full_name(name.strip(), gpus) for name in visible.split(","))))
        limit = f"CUDA_VISIBLE_DEVICES is {visible!r}"
    else:
        names = [gpu.names[0] for gpu in gpus]
    usable = list({gpu: name for name in names for gpu in gpus if name in gpu.names}.values())
    if len(usable) < count:
        found = f"only {len(usable)} may be used" if gpus else "neither a CDI spec nor nvidia-smi lists one"
        why = f" It has {', '.join(' = '.join(gpu.names) for gpu in gpus)}, and {limit}." if gpus and limit else ""
        raise Unsupported(f"The task {task} needs {count} GPU{'s' * (count > 1)}, and {found} on this machine.{why}")
    return tuple(usable[:count])


def find_gpus() -> list[Gpu]:
    spec = cdi.find_spec()
    if not spec:
        return [Gpu(names) for names in _listed()]
    if list(spec.devices) == ["all"]:  # WSL has one device node for all its GPUs.
        return [Gpu(names, "all") for names in _listed() or [("0",)]]
    # A spec repeats a GPU for each way of naming it: 0 or 0:0, gpu0 or mig0:0, and by its UUID.
    alike: dict[str, list[str]] = {}
    for name, edits in spec.devices.items():
        if name != "all":
            alike.setdefault(repr(edits), []).append(name)
    gpus = [Gpu(tuple(dict.fromkeys(map(_plain, names))), names[0]) for names in alike.values()]
    if all(len(gpu.names) > 1 for gpu in gpus):
        return gpus
    listed = {name: names for names in _listed() for name in names}
    return [Gpu(tuple(dict.fromkeys((*gpu.names, *listed.get(gpu.names[0], ())))), gpu.cdi_name) for gpu in gpus]


def gpu_access(names: Sequence[str]) -> cdi.GpuAccess:
    """For names that `choose_gpus` gave."""
    known = {name: gpu.cdi_name for gpu in find_gpus() for name in gpu.names}
    if gone := [name for name in names if name not in known]:
        raise SetupError(f"This machine no longer lists the GPU {gone[0]}. Make sure that nvidia-smi works.")
    return cdi.gpu_access([known[name] for name in names])


def _listed() -> list[tuple[str, ...]]:
    """Each GPU's index and UUID. A card that is split stands for its instances."""
    found: dict[str, str] = {}
    card = ""
    for index, instance, uuid in _LISTED.findall(cdi.output_of("nvidia-smi", "-L")):
        if instance:
            found.pop(card, None)
        card = index or card
        found[f"{card}:{instance}" if instance else card] = uuid
    return list(found.items())


def _full_name(name: str, gpus: Sequence[Gpu]) -> str:
    """Empty unless it names exactly one GPU. As in CUDA, the start of a UUID will do."""
    name = _plain(name)
    fitting = [
        each
        for gpu in gpus
        for each in gpu.names
        if each == name or (name.startswith(_UUIDS) and each.startswith(name))
    ]
    return fitting[0] if len(fitting) == 1 else ""


def _plain(name: str) -> str:
    return re.sub(r"^(gpu|mig)(?=\d)", "", name)

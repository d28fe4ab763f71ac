"""NVIDIA's CDI spec, which names a machine's GPUs and lists their device nodes and the driver's files."""

import contextlib
import functools
import io
import os
import re
import shutil
import subprocess
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envdeploy.errors import SetupError, Unsupported

_KIND = "nvidia.com/gpu"
_SPEC_FOLDERS = "/etc/cdi:/var/run/cdi"
_GENERATE = "sudo nvidia-ctk cdi generate --output="
_OF_DAEMONS = ("/run/", "/var/run/", "/tmp/")  # Their sockets come and go, and a sandbox gets none of them.
_LOADER_SETTINGS = "etc/ld.so.conf.d/00-gpu-driver.conf"


@dataclass(frozen=True)
class GpuAccess:
    """Device nodes and driver files, each as (path on the host, path in the sandbox), and links as (target, path)."""

    nodes: tuple[tuple[str, str], ...]
    files: tuple[tuple[str, str], ...]
    links: tuple[tuple[str, str], ...]

    def write_driver(self, path: Path) -> None:
        """The driver as a layer's archive. Mounts would do too, but the agent could put links in their way.

        `ldconfig` must run over it, which adds the names that programs ask for, such as libcuda.so.1.
        """
        files = {_under_usr(inside): host for host, inside in self.files}
        links = {_under_usr(link): _under_usr(target) for target, link in self.links}
        folders = dict.fromkeys(os.path.dirname(inside) for inside in files if ".so" in os.path.basename(inside))
        with tarfile.open(path, "w", dereference=True) as archive:
            for inside, host in files.items():
                entry = archive.gettarinfo(host, inside)
                entry.uid = entry.gid = 0
                with open(host, "rb") as file:
                    archive.addfile(entry, file)
            for link in links.keys() - files.keys():
                entry = tarfile.TarInfo(link.lstrip("/"))
                entry.type, entry.linkname = tarfile.SYMTYPE, links[link]
                archive.addfile(entry)
            entry, text = tarfile.TarInfo(_LOADER_SETTINGS), "".join(f"{folder}\n" for folder in folders).encode()
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text))


@dataclass(frozen=True)
class CdiSpec:
    """`devices` has each name's edits to a container, and `common` those for every name."""

    origin: str
    devices: dict[str, dict[str, Any]]
    common: dict[str, Any]

    def access(self, names: Sequence[str]) -> GpuAccess:
        edits = [self.common, *(self.devices[name] for name in names)]

        def every(key: str) -> list[Any]:
            return [item for each in edits for item in each.get(key) or ()]

        nodes = {node.get("hostPath") or node["path"]: node["path"] for node in every("deviceNodes")}
        files = {mount["hostPath"]: mount["containerPath"] for mount in every("mounts")}
        arguments = [argument for hook in every("hooks") for argument in hook.get("args", ()) if "::" in argument]
        return GpuAccess(
            tuple((host, inside) for host, inside in nodes.items() if inside.startswith("/dev/")),
            tuple((host, inside) for host, inside in files.items() if _is_driver_file(host, inside)),
            tuple((target, link) for target, _, link in (argument.partition("::") for argument in arguments)),
        )

    def missing(self, names: Sequence[str]) -> list[str]:
        access = self.access(names)
        return [host for host, _ in (*access.files, *access.nodes) if not os.path.exists(host)]


def find_spec() -> CdiSpec | None:
    """One that is out of date, as after an upgrade of the driver, is read again or else made anew."""
    search_path = os.environ.get("ENVDEPLOY_CDI_PATH", _SPEC_FOLDERS)
    if (spec := _find_spec(search_path)) and spec.missing(()):
        _find_spec.cache_clear()
    return _find_spec(search_path)


def gpu_access(devices: Sequence[str]) -> GpuAccess:
    """For these names of the spec."""
    spec = find_spec()
    if not spec:
        raise Unsupported(
            "The native backend needs a CDI spec to pass GPUs: install the NVIDIA Container Toolkit, "
            f"then {_GENERATE}/etc/cdi/nvidia.yaml"
        )
    if missing := spec.missing(devices):
        raise SetupError(
            f"The CDI spec {spec.origin} is out of date: {missing[0]} does not exist. "
            f"Make sure that nvidia-smi works, then {_GENERATE}{spec.origin}"
        )
    return spec.access(devices)


def output_of(*command: str) -> str:
    """Empty if the program is absent or fails."""
    if not shutil.which(command[0]):
        return ""
    with contextlib.suppress(subprocess.SubprocessError):
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    return ""


@functools.cache
def _find_spec(search_path: str) -> CdiSpec | None:
    stored = _stored_spec(search_path)
    if stored and not stored.missing(list(stored.devices)):
        return stored
    with contextlib.suppress(SetupError):
        return _parse("/etc/cdi/nvidia.yaml", output_of("nvidia-ctk", "cdi", "generate")) or stored
    return stored


def _stored_spec(search_path: str) -> CdiSpec | None:
    files = [file for folder in search_path.split(":") for file in sorted(Path(folder).glob("*"))]
    for file in reversed(files):  # CDI lets later folders win.
        try:
            if file.suffix in (".yaml", ".json") and (spec := _parse(str(file), file.read_bytes())):
                return spec
        except OSError as error:
            raise SetupError(f"Cannot read the CDI spec {file}: {error}") from None
    return None


def _parse(origin: str, text: str | bytes) -> CdiSpec | None:
    import yaml

    try:
        # nvidia-ctk may print further specs, of other kinds. Only this loader leaves a name like 1:0 as it is.
        for table in yaml.load_all(text, yaml.BaseLoader):
            if isinstance(table, dict) and table.get("kind") == _KIND:
                devices = {each["name"]: each.get("containerEdits") or {} for each in table["devices"]}
                spec = CdiSpec(origin, devices, table.get("containerEdits") or {})
                spec.access(list(devices))
                return spec
    except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
        problem = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise SetupError(f"Cannot read the CDI spec {origin}: {problem}") from None
    return None


def _is_driver_file(host: str, inside: str) -> bool:
    return os.path.isfile(host) or not (os.path.exists(host) or inside.startswith(_OF_DAEMONS))


def _under_usr(path: str) -> str:
    """/lib and /bin are links in most images, and a folder by that name would hide them."""
    return re.sub(r"^(?=/(lib|lib32|lib64|bin|sbin)/)", "/usr", path)

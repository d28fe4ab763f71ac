"""The native backend: layers are folders, and no daemon runs."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from envdeploy.errors import SetupError, UsageError
from envdeploy.sandbox import devices
from envdeploy.sandbox.archives import archive_of, digest
from envdeploy.sandbox.cdi import GpuAccess
from envdeploy.sandbox.control.supervisor import PATH
from envdeploy.sandbox.images import oci
from envdeploy.sandbox.native.keeper_client import KeeperClient, KeeperError
from envdeploy.sandbox.native.sandbox import NativeSandbox
from envdeploy.sandbox.native.stack import LiveFolder, Stack
from envdeploy.sandbox.owner import Owner
from envdeploy.sandbox.protocol import HOSTNAME, Image, Layer, Sandbox, Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState

# Filesystems that cannot hold an overlay's layers, or files of other user ids.
_UNFIT = ("nfs", "cifs", "smb", "lustre", "gpfs", "ceph", "beegfs", "fuse", "9p", "virtiofs", "overlay", "vfat", "afs")
# What Docker would put into any image: mount points, and names. The resolver is slirp4netns's.
_SYSTEM = {
    "proc/": b"",
    "dev/": b"",
    "sys/": b"",
    "etc/hostname": f"{HOSTNAME}\n".encode(),
    "etc/hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 ip6-localhost\n".encode(),
    "etc/resolv.conf": b"nameserver 10.0.2.3\n",
}
_SYSTEM_KEY = "system-1"
_DRIVER = "driver-"


def filesystem_of(folder: Path) -> str:
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    real = folder.resolve()
    above = [
        (len(point), order, kind) for order, (_, point, kind, *_) in enumerate(mounts) if real.is_relative_to(point)
    ]
    return max(above)[2] if above else ""


class NativeBackend:
    name = "native"

    def __init__(self, owner: Owner, home: Path) -> None:
        if (kind := filesystem_of(owner.scratch)).startswith(_UNFIT):
            raise SetupError(
                f"The scratch folder {owner.scratch} is on {kind}, which cannot hold live layers. "
                "Set ENVDEPLOY_SCRATCH to a folder on a local disk."
            )
        self._cache = (owner.scratch if filesystem_of(home).startswith(_UNFIT) else home) / f"layers-{os.getuid()}"
        self.link = KeeperClient(owner, self._cache)
        self._pulled: dict[str, Image] = {}
        self._unenforced: list[str] = self.link.call("unenforced")

    def pull(self, reference: str) -> Image:
        image = self._pulled.get(reference)
        if image is None or not (self._cache / _stack(image.layer).cached[0]).exists():
            saved = None if oci.is_file(reference) else oci.from_engine(reference)
            saved = saved or oci.from_file_or_registry(reference)

            def fill(key: str) -> None:
                for layer in saved.open_layers():
                    with tempfile.TemporaryFile(dir=self._cache) as file:
                        shutil.copyfileobj(layer, file)
                        file.seek(0)
                        self.link.call("unpack", key=key, whiteouts=True, fds=[file.fileno()])

            root = self._root(self._once(f"oci-{digest(saved.id)}", fill))
            image = self._pulled[reference] = oci.image_of(root, saved.settings)
        return image

    def cached(self, key: str, archive: Callable[[], Path], base: Layer | None = None) -> Layer:
        self._unpack(key, archive)
        return self._root(key) if base is None else Stack((*_stack(base).cached, key))

    def keep(self, key: str, make: Callable[[], Layer]) -> Layer:
        below = self._cache / f"{key}.below"

        def fill(key: str) -> None:
            stack = _stack(make())
            below.write_text(" ".join(_without_driver(stack)))
            sources = [folder.path for folder in stack.live] or [f"c/{self._unpack('empty', lambda: archive_of({}))}"]
            self.link.call("copy", key=key, sources=sources)

        self._once(key, fill)
        return Stack((*below.read_text().split(), key))

    def borrow(self, ticket: tuple[Any, ...]) -> Layer:
        cached, live = ticket
        try:
            return Stack(cached, tuple(LiveFolder(self.link, layer) for layer in live))
        except FileNotFoundError:
            raise UsageError("its files are gone, or lie in another ENVDEPLOY_SCRATCH") from None

    def create(self, layer: Layer, spec: Spec) -> Sandbox:
        stack, nodes = _stack(layer), [(devices.KVM, devices.KVM)] * spec.resources.kvm
        if spec.resources.gpus:
            access = devices.gpu_access(spec.resources.gpus)
            nodes += access.nodes
            stack = Stack(self._with_driver(_without_driver(stack), access), stack.live)
        return NativeSandbox(self.link, stack, spec, nodes)

    def unenforced(self) -> list[str]:
        return self._unenforced

    def clean(self, *, caches: bool = False) -> list[str]:
        removed = [f"layer {layer}" for layer in self.link.call("sweep")]
        if caches:
            for entry in sorted(self._cache.iterdir()):
                removed += [f"cached layer {entry.name}"] * entry.is_dir()
                self.link.call("delete", path=f"c/{entry.name}")
        return removed

    def _root(self, key: str) -> Stack:
        return Stack((key, self._unpack(_SYSTEM_KEY, lambda: archive_of(_SYSTEM))))

    def _with_driver(self, cached: tuple[str, ...], access: GpuAccess) -> tuple[str, ...]:
        """Two more layers: the driver's files, and the image's loader cache once it knows them."""
        stack = Stack((*cached, self._driver(access)))

        def link() -> Layer:
            with Session(self.create(stack, Spec()), ShellState("/", {"PATH": PATH})) as session:
                # Links first: libcuda.so points to one of them, and is not listed while it dangles.
                if (done := session.run("ldconfig -N && ldconfig", 600)).exit_code:
                    raise SetupError(f"An image needs ldconfig to use a GPU, and that failed: {done.stderr.text()}")
                return session.snapshot()

        return (*stack.cached, _stack(self.keep(f"{_DRIVER}{digest(stack.id)}", link)).cached[-1])

    def _driver(self, access: GpuAccess) -> str:
        versions = [(host, inside, os.stat(host).st_mtime_ns) for host, inside in access.files]

        def fill(key: str) -> None:
            with tempfile.NamedTemporaryFile(dir=self._cache) as file:
                access.write_driver(Path(file.name))
                self.link.call("unpack", key=key, whiteouts=False, fds=[file.fileno()])

        return self._once(f"{_DRIVER}files-{digest(repr((versions, access.links)))}", fill)

    def _unpack(self, key: str, archive: Callable[[], Path]) -> str:
        def fill(key: str) -> None:
            with archive().open("rb") as file:
                self.link.call("unpack", key=key, whiteouts=False, fds=[file.fileno()])

        return self._once(key, fill)

    def _once(self, key: str, fill: Callable[[str], None]) -> str:
        if not (self._cache / key).exists():
            self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._cache / f"{key}.lock"):
                if not (self._cache / key).exists():
                    try:
                        self.link.call("begin", key=key)
                        fill(key)
                        self.link.call("finish", key=key)
                    except KeeperError as error:
                        raise SetupError(f"Cannot make a layer in {self._cache}. {error}") from error
        return key


def _without_driver(stack: Stack) -> tuple[str, ...]:
    """A cached layer outlives the host's driver, and may serve other hosts."""
    return tuple(key for key in stack.cached if not key.startswith(_DRIVER))


def _stack(layer: Layer) -> Stack:
    assert isinstance(layer, Stack)
    return layer

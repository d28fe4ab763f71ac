"""A native sandbox: bubblewrap over an overlay."""

import contextlib
import errno
import os
import shutil
import socket
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import BinaryIO

from envdeploy.errors import Fault, SetupError
from envdeploy.sandbox.control.channel import STDERR, STDOUT, Channel
from envdeploy.sandbox.control.supervisor import COMMAND, PATH, PRIVATE_FOLDER, NoResponse, Supervisor
from envdeploy.sandbox.native.keeper_client import PACKAGES, Connection, KeeperClient, KeeperError
from envdeploy.sandbox.native.stack import MAX_UNMERGED, LiveFolder, Stack
from envdeploy.sandbox.protocol import CAPABILITIES, HOSTNAME, MAX_FILE_BYTES, Firewall, Layer, Spec, no_firewall

# Everything is mounted at the top level or on a tmpfs: the agent cannot replace those places with links, which
# bubblewrap would follow at the next start.
_ISOLATION = [
    *("--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--hostname", HOSTNAME),
    *("--as-pid-1", "--die-with-parent", "--new-session", "--chdir", "/", "--setenv", "PATH", PATH),
    *("--cap-drop", "ALL", *(word for name in CAPABILITIES for word in ("--cap-add", f"CAP_{name}"))),
    *("--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--dir", PRIVATE_FOLDER),
    *("--tmpfs", "/sys", "--ro-bind-try", "/sys/devices/system/cpu", "/sys/devices/system/cpu"),
]
_PATH_MAX = 4095
_PCI_BUSES = "/sys/class/pci_bus"
_FOR_GPUS = ("/sys/module/nvidia", "/sys/module/nvidia_uvm", "/sys/devices/system/node", "/sys/bus/pci", _PCI_BUSES)


def _gpu_folders() -> list[str]:
    """The driver looks for its modules, and NCCL for the way from each GPU to the others and to a processor."""
    bridges = {bus.resolve().parent.parent for bus in Path(_PCI_BUSES).glob("*")}
    return [*_FOR_GPUS, *sorted(str(each) for each in bridges if bridges.isdisjoint(each.parents))]


def _memory_file() -> BinaryIO:
    return open(os.memfd_create("trail"), "r+b", buffering=0)


class NativeSandbox:
    def __init__(self, link: KeeperClient, stack: Stack, spec: Spec, devices: list[tuple[str, str]]) -> None:
        self.spec = spec
        self.disk_folder: Path | None = link.owner.scratch
        self._link = link
        self._stack = stack
        self._devices = devices
        self._upper: LiveFolder | None = None
        self._box: Connection | None = None
        self._supervisor: Supervisor | None = None
        self._written = False  # The upper folder holds something.
        self._unreported = False
        self._trail: BinaryIO | None = None
        self._to_trace = spec.traced  # Only its first boot, since a later one has its own writes among the layers.
        self._taken = 0

    def boot(self) -> Supervisor:
        self._seal()
        if len(self._stack.live) > MAX_UNMERGED:
            raise NoResponse("its files have paths too long to be merged")
        box = self._mount()
        (their_in, our_in), (our_out, their_out), (our_err, their_err) = os.pipe(), os.pipe(), os.pipe()
        channel = Channel(our_in, {our_out: lambda data: [(STDOUT, data)], our_err: lambda data: [(STDERR, data)]})
        self._supervisor = Supervisor(channel)
        resources = self.spec.resources
        limits = {name: getattr(resources, name) for name in ("memory_mb", "shm_mb", "disk_mb", "processes", "cpus")}
        theirs = (their_in, their_out, their_err)
        try:
            box.call("launch", arguments=self._arguments(), devices=self._devices, limits=limits, fds=theirs)
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        try:
            self._connect(box)
        except KeeperError:
            self._supervisor.ask(":")  # If bash could not start, that is the reason, and this raises it.
            raise
        return self._supervisor

    def check_runtime(self) -> None:
        if self._box and self._box.call("killed"):
            raise Fault("The sandbox runtime (bubblewrap) was killed")

    def changed(self, *, hurry: bool = False) -> bool:
        self._poll()
        changed, self._unreported = self._unreported, False
        return changed

    def snapshot(self, *, prepare_restart: Callable[[], bool]) -> Layer:
        self._poll()
        if self._upper is None or not self._written:
            return self._stack
        if prepare_restart():
            self._seal(idle=True)
            return self._stack
        copy = LiveFolder(self._link)
        try:
            with self._paused():
                self._link.call("merge", sources=[self._upper.path], layer=copy.id)
        except KeeperError:
            self._seal()  # Paths too long to copy. The files matter more than the jobs.
            return self._stack
        return self._stack.with_top(copy).flattened(self._link)

    @contextlib.contextmanager
    def view(self) -> Iterator[Layer]:
        # The upper folder serves as another overlay's lower one, which is sound while nothing writes to it.
        with self._paused():
            yield self._whole_stack()

    def can_trace(self) -> bool:
        if self._box and self._has_jobs() and self._box.call("maps_files"):
            return False  # Only the first write through a mapping gives the file a new time.
        return bool(self._link.call("can_trace"))

    def take_trail(self) -> bytes | None:
        if not (self._box and self._trail and self._box.call("is_traced")):
            return None
        descriptor = self._trail.fileno()
        added = os.pread(descriptor, os.fstat(descriptor).st_size - self._taken, self._taken)
        self._taken += len(added)
        return added

    def unchanged(self, trail: bytes) -> int:
        with _memory_file() as file:
            file.write(trail)
            return int(self._link.call("unchanged", lower=self._whole_stack().paths(), fds=[file.fileno()]))

    def read_file(self, path: str) -> bytes:
        descriptor = self._descriptor("open", path)
        with open(descriptor, "rb") as file:
            if os.fstat(descriptor).st_size > MAX_FILE_BYTES:
                raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), path)
            return file.read(MAX_FILE_BYTES)

    def pack(self, path: str) -> Generator[bytes]:
        with self._paused(), open(self._descriptor("pack", path), "rb", buffering=0) as pipe:
            yield from iter(lambda: pipe.read(1 << 20), b"")

    def export(self, archive: Path) -> None:
        with self._paused(), archive.open("wb") as file:
            (self._box or self._mount()).call("export", fds=[file.fileno()], timeout=3600)

    def limit_counts(self) -> dict[str, int]:
        return dict(self._box.call("counts")) if self._box else {}

    def disk_used(self) -> tuple[int, int]:
        stack, upper = self._stack, self._upper
        return sum(stack.sizes(self._link)), upper.measure(self._link) if upper else 0

    def await_deletions(self) -> None:
        self._link.call("flush")

    def close(self, *, wait: bool = True) -> None:
        self._end(wait=wait)
        self._stack, self._upper = Stack(self._stack.cached), None

    def _whole_stack(self) -> Stack:
        return self._stack.with_top(self._upper) if self._upper else self._stack

    def _has_jobs(self) -> bool:
        return bool(self._supervisor and self._supervisor.has_jobs)

    def _descriptor(self, request: str, path: str) -> int:
        if len(os.fsencode(path)) > _PATH_MAX:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG), path[:200])
        try:
            return int((self._box or self._mount()).call(request, path=path))
        except KeeperError as error:
            raise OSError(error.errno or errno.EINVAL, error.reason, path) from None

    def _arguments(self) -> list[str]:
        spec = self.spec
        network = ["--ro-bind-try", *["/etc/resolv.conf"] * 2] if spec.network == "build" else ["--unshare-net"]
        shown = _gpu_folders() if spec.resources.gpus else []
        hardware = [word for path in shown for word in ("--ro-bind-try", path, path)]
        become = spec.become or (("chroot", f"--userspec={spec.user}", "/") if spec.user else ())
        return [*_ISOLATION, *network, *hardware, "--", *become, *COMMAND]

    def _connect(self, box: Connection) -> None:
        if self.spec.gateway:
            with socket.socket(fileno=box.call("listen", port=self.spec.gateway.port)) as listener:
                self.spec.gateway.service.serve(listener)
        elif isinstance(self.spec.network, Firewall):
            slirp = shutil.which("slirp4netns")
            if not slirp:
                raise SetupError(f'network="open" needs the program slirp4netns: {PACKAGES}')
            try:
                box.call("fence", rules=self.spec.network.rules.hex())
            except KeeperError as error:
                if error.errno == errno.ESRCH:
                    raise
                raise no_firewall(error.reason) from None
            box.call("connect", slirp=slirp)

    def _mount(self) -> Connection:
        self._box = self._link.connect()
        try:
            self._upper = LiveFolder(self._link)
            self._upper.is_upper = True
            for name, files in self.spec.folders.items():
                folder = Path(self._upper.host_path, name)
                folder.mkdir()
                for relative, content in files.items():
                    (folder / relative).parent.mkdir(parents=True, exist_ok=True)
                    (folder / relative).write_bytes(content)
        except OSError as error:
            raise Fault(f"Cannot write to the scratch folder {self._link.owner.scratch}: {error}") from error
        self._trail, self._to_trace = _memory_file() if self._to_trace else None, False
        fds = [self._trail.fileno()] if self._trail else []
        self._box.call("mount", layer=self._upper.id, lower=self._stack.paths(), hidden=[*self.spec.folders], fds=fds)
        return self._box

    def _poll(self) -> None:
        if self._box and self._box.call("changed", jobs=self._has_jobs()):
            self._written = self._unreported = True

    def _seal(self, *, idle: bool = False) -> None:
        """End every process, and make the upper folder a layer. Idle shells write nothing, so they are not awaited."""
        if self._box and not idle:
            self._box.call("stop")
            self._poll()
        self._end(wait=False)
        if self._upper and self._written:
            self._upper.is_upper = False
            self._stack = self._stack.with_top(self._upper).flattened(self._link)
        self._upper, self._written = None, False

    def _end(self, *, wait: bool) -> None:
        if self._supervisor:
            self._supervisor.close()
        if self._box:
            self._box.close(wait=wait)
        if self._trail:
            self._trail.close()
        self._supervisor = self._box = self._trail = None

    @contextlib.contextmanager
    def _paused(self) -> Iterator[None]:
        box, supervisor = self._box, self._supervisor
        with contextlib.ExitStack() as resume:
            if box and supervisor and supervisor.has_jobs:
                try:
                    if box.call("freeze", frozen=True):
                        resume.callback(box.call, "freeze", frozen=False)
                    else:
                        resume.callback(supervisor.tell, "resume")
                        supervisor.ask("pause")
                except NoResponse:
                    supervisor.close()
                    self.check_runtime()
                    box.call("stop")
            if box and self._stack.live:
                box.call("await_renames")
            yield

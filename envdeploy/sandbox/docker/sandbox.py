"""A Docker sandbox: one container."""

import contextlib
import errno
import io
import os
import tarfile
import threading
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

from docker.types import DeviceRequest

from envdeploy.errors import Fault, Unsupported
from envdeploy.sandbox.archives import tar_bytes
from envdeploy.sandbox.control.supervisor import COMMAND, PRIVATE_FOLDER, NoResponse, Supervisor, script
from envdeploy.sandbox.devices import KVM
from envdeploy.sandbox.docker import layers
from envdeploy.sandbox.docker.copies import Copies
from envdeploy.sandbox.docker.engine import Engine, Refused, channel_on, timestamp
from envdeploy.sandbox.docker.fence import Fence
from envdeploy.sandbox.docker.layers import DockerLayer, Lineage
from envdeploy.sandbox.docker.relay import Relay, Relays
from envdeploy.sandbox.docker.reserved import Reserved
from envdeploy.sandbox.protocol import CAPABILITIES, MAX_FILE_BYTES, Firewall, Layer, Spec

_FOLDER, _LINK, _PERMISSIONS = 1 << 31, 1 << 27, 0o777 | 1 << 23 | 1 << 22 | 1 << 20  # Bits of Go's file modes.
_NO_GPUS = ("could not select device driver", "failed to discover GPU vendor", "unresolvable CDI devices")
_OVERLAYS = ("overlay2", "overlayfs", "overlay")  # As Docker, its containerd store and Podman call that driver.


class DockerSandbox:
    def __init__(self, engine: Engine, relays: Relays, layer: DockerLayer, spec: Spec) -> None:
        self.spec = spec
        self.disk_folder = engine.disk_folder
        self._engine, self._relays = engine, relays
        self._layer: DockerLayer | None = layer
        self._container = ""
        self._relay: Relay | None = None
        self._fence: Fence | None = None
        self._supervisor: Supervisor | None = None
        self._copies: Copies | None = None
        self._unsure = False
        self._should_run = False  # We have started it, and have not killed it since.
        self._run_id = engine.run_id()
        self._reserved = Reserved(engine, spec.resources.disk_mb << 20, self._times)

    def boot(self) -> Supervisor:
        container = self._ensure_container()
        if self._supervisor:
            self._supervisor.close()
            self._unsure, self._should_run = True, False
            with contextlib.suppress(Refused), self._engine.api() as api:
                api.kill(container)
        is_untouched = not (self._supervisor or (self._layer and self._layer.lineage))
        if not is_untouched:
            self._check_accounts()
        try:
            self._supervisor = Supervisor(channel_on(self._engine.start(container)))
        except Refused as refusal:
            # NVIDIA's hooks fail in many words, and an agent's files can make them. An untouched image cannot.
            if self.spec.resources.gpus and (is_untouched or any(words in refusal.reason for words in _NO_GPUS)):
                remedy = "Install or mend the NVIDIA Container Toolkit."
                raise Unsupported(f"Docker cannot pass GPUs here: {refusal.reason}. {remedy}") from None
            raise NoResponse(refusal.reason) from None
        self._should_run = True
        self._supervisor.tell(f"untouched={self._times()[0]}\n{script('docker/probes.bash')}")
        if self._relay:
            self._relay.open_gateway()
        return self._supervisor

    def check_runtime(self) -> None:
        if not self._container:
            return
        with self._engine.api() as api:
            details = api.inspect_container(self._container)
        # Our own kills come before a start.
        killed = self._should_run and self._engine.was_killed(details["Id"], timestamp(details["State"]["StartedAt"]))
        if self._engine.run_id() != self._run_id:
            raise Fault("The Docker engine was restarted")
        if killed or details["State"]["Paused"]:
            raise Fault("The container was killed or paused from outside")
        if self._relay:
            self._relay.await_ready()

    def changed(self, *, hurry: bool = False) -> bool:
        if self._relay and not self._relay.alive:
            self._relay.await_ready()
        if hurry:
            return True
        unsure = self._unsure
        # A job may write through memory, which leaves no timestamp.
        self._unsure = not self._supervisor or self._supervisor.has_jobs
        if self._unsure:
            return True
        if self._ask("say_changed") == b"":
            return unsure
        self._ask("forget_changes")
        return True

    def snapshot(self, *, prepare_restart: Callable[[], bool]) -> Layer:
        return layers.flattened(self._engine, self._copy())

    @contextlib.contextmanager
    def view(self) -> Iterator[Layer]:
        yield self._copy()

    def read_file(self, path: str) -> bytes:
        code = errno.ELOOP
        target = path
        try:
            for _ in range(4):  # The engine resolves a whole chain of links at once.
                with self._engine.api(slow=True) as api:
                    chunks, status = api.get_archive(self._ensure_container(), target)
                    assert status
                    if status["mode"] & ~_PERMISSIONS == 0 and status["size"] <= MAX_FILE_BYTES:
                        # Podman sends nothing if it unmounts a container that has just ended.
                        with contextlib.suppress(tarfile.TarError, IndexError):
                            return _only_file(b"".join(chunks))
                        code = errno.EIO
                        continue
                    chunks.close()
                if not status["mode"] & _LINK:
                    regular = status["mode"] & ~_PERMISSIONS == 0
                    code = errno.EISDIR if status["mode"] & _FOLDER else errno.EFBIG if regular else errno.EINVAL
                    break
                target = status["linkTarget"]
        except Refused as refusal:
            self.check_runtime()
            code = errno.ENOENT if refusal.status == 404 else errno.ENOTDIR
        raise OSError(code, os.strerror(code), path)

    def pack(self, path: str) -> Generator[bytes]:
        try:
            with self._engine.api(slow=True) as api:
                chunks, status = api.get_archive(self._ensure_container(), path)
                if status and status["mode"] & _LINK:
                    chunks.close()
                    chunks, status = api.get_archive(self._container, status["linkTarget"])
                    if not (status and status["mode"] & _FOLDER):
                        chunks.close()
                        raise OSError(errno.ELOOP, "It is a link", path)
                yield from chunks
        except Refused as refusal:
            self.check_runtime()
            code = errno.ENOENT if refusal.status == 404 else errno.ENOTDIR
            raise OSError(code, os.strerror(code), path) from None
        except Fault:
            self.check_runtime()  # The engine also breaks off at files that it cannot read, or that change meanwhile.

    def export(self, archive: Path) -> None:
        layers.export(self._engine, self._ensure_container(), archive)

    def limit_counts(self) -> dict[str, int]:
        rows = [line.split() for line in (self._ask("say_counts") or b"").decode(errors="replace").splitlines()]
        counts = {row[0]: int(row[1]) for row in rows if len(row) == 2 and row[1].isdecimal() and len(row[1]) < 20}
        if not counts and self._container:
            with self._engine.api() as api:
                return {"memory": 1 << 30} if api.inspect_container(self._container)["State"]["OOMKilled"] else {}
        return counts

    def disk_used(self) -> tuple[int, int]:
        layer = self._layer
        if not layer or not self._container:
            return 0, 0
        image, written = self._sizes(layer)
        inherited = max(image - layer.lineage.cached_size - layer.lineage.hidden, 0) if layer.lineage else 0
        return inherited, written + self._reserved.enforce(self._container, inherited, written)

    def await_deletions(self) -> None:
        if self._copies:  # They would pass for the files of others.
            self._copies.drop()
        for _ in range(2):  # An image is let go when its container has gone.
            done = threading.Event()
            self._engine.later(done.set)
            done.wait(300)

    def close(self, *, wait: bool = True) -> None:
        if self._supervisor:
            self._supervisor.close()
        if wait:
            self._remove()
        elif self._container or self._relay or self._fence:
            self._engine.later(self._remove)

    def _times(self) -> tuple[int, float]:
        """A time such that nothing has changed below a folder whose own status is older, and that of its creation.

        To change a file, overlayfs first makes a copy of each folder above it, and a copy is younger than its
        container. Other storage drivers and runtimes promise no such thing, so there the first is 0.
        """
        info = self._engine.info
        with self._engine.api() as api:
            created = timestamp(api.inspect_container(self._container)["Created"])
        is_overlay = info.get("Driver") in _OVERLAYS and info.get("DefaultRuntime") in ("runc", "crun")
        return int(created) - 1 if is_overlay else 0, created

    def _check_accounts(self) -> None:
        """The engine reads these files at a start, and would wait for ever on a named pipe."""
        for path in ("/etc/passwd", "/etc/group"):
            try:
                self.read_file(path)
            except OSError as error:
                if error.errno in (errno.EINVAL, errno.EFBIG):
                    raise NoResponse(f"{path} is no ordinary file") from None

    def _remove(self) -> None:
        container, relay, self._container, self._relay = self._container, self._relay, "", None
        if container:
            self._engine.remove_container(container)
        if relay:
            self._relays.give_back(relay)
        if self._fence:
            self._fence.close()
        self._layer = self._fence = self._copies = None

    def _ensure_container(self) -> str:
        if not self._container:
            assert self._layer
            if self.spec.gateway and not self._relay:
                self._relay = self._relays.take(self.spec.gateway)
            if isinstance(self.spec.network, Firewall) and not self._fence:
                self._fence = Fence(self._engine, self.spec.network)
            user = "0:0" if self.spec.become else self.spec.user or "0:0"
            self._container = self._engine.create(
                self._layer.tag, [*self.spec.become, *COMMAND], user=user, **self._host_options()
            )
            if self.spec.folders:
                # A file by the same name comes first, since the engine then deletes whatever the layer has there.
                entries = [(name + suffix, b"") for name in self.spec.folders for suffix in ("", "/")]
                for name, files in self.spec.folders.items():
                    entries += [(f"{name}/{relative}", content) for relative, content in files.items()]
                with self._engine.api(slow=True) as api:
                    api.put_archive(self._container, "/", tar_bytes(entries, mode=0o755))
        return self._container

    def _host_options(self) -> dict[str, Any]:
        resources = self.spec.resources
        holder, network = self._relay or self._fence, "default" if self.spec.network == "build" else "none"
        gpus = DeviceRequest(device_ids=list(resources.gpus), capabilities=[["gpu"]])
        return {
            "device_requests": [gpus] if resources.gpus else None,
            "devices": [KVM] if resources.kvm else None,
            "network_mode": f"container:{holder.container}" if holder else network,
            "cap_add": CAPABILITIES,
            "tmpfs": {PRIVATE_FOLDER: "mode=1777,size=64m"},
            "shm_size": resources.shm_mb << 20,
            "mem_limit": resources.memory_mb << 20,
            "memswap_limit": resources.memory_mb << 20,
            "pids_limit": resources.processes,
            "nano_cpus": int(min(resources.cpus or 0, self._engine.info["NCPU"]) * 1e9),
        }

    def _copy(self) -> DockerLayer:
        if not self._copies:
            assert self._layer
            container, lineage = self._ensure_container(), self._lineage(self._layer)
            self._copies = Copies(self._engine, container, lineage, self.spec.resources.disk_mb, *self._times())
        return self._copies.make()

    def _lineage(self, layer: DockerLayer) -> Lineage:
        if layer.lineage:
            return layer.lineage
        if layer.id not in self._engine.unpacked_sizes:
            self._engine.unpacked_sizes[layer.id] = self._sizes(layer)[0]
        return Lineage(layer.id, self._engine.unpacked_sizes[layer.id])

    def _sizes(self, layer: DockerLayer) -> tuple[int, int]:
        """The bytes of the image and those written since. The containerd store gives an image's size as compressed."""
        whole, written = layers.sizes(self._engine, self._container)
        return whole - written if self._engine.has_containerd_store else layer.details["Size"], written

    def _ask(self, text: str) -> bytes | None:
        if self._supervisor and not self._supervisor.closed:
            try:
                return self._supervisor.ask(text)
            except NoResponse:
                self._supervisor.close()
                self.check_runtime()
        return None


def _only_file(archive: bytes) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        file = tar.extractfile(tar.getmembers()[0])
        return file.read() if file else b""
